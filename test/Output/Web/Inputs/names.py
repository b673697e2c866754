"""Writes a model whose names would be code in JavaScript."""

import onnx
from onnx import helper

NAMES = "__proto__", "*/\u2028exit(1)"
x, y = (
    helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in NAMES
)
graph = helper.make_graph([helper.make_node("Neg", [x.name], [y.name])], "g", [x], [y])
onnx.save(helper.make_model(graph), "names.onnx")
