"""Keeps ONNX Runtime exact on x86-64 CPUs without VNNI.

There it multiplies unsigned by signed bytes with an instruction that saturates
each sum of two products. Its setting against that needs the optimizer, which a
reference must not use. Products of two unsigned operands are exact.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# The inputs that are weights, each with that of its zero point.
WEIGHTS = {
    "ConvInteger": [(1, 3)],
    "DynamicQuantizeLSTM": [(1, 9), (2, 11)],
    "DynamicQuantizeMatMul": [(1, 3)],
    "MatMulInteger": [(1, 3)],
    "MatMulIntegerToFloat": [(1, 5)],
    "QAttention": [(1, 7)],
    "QGemm": [(3, 5)],
    "QLinearConv": [(3, 5)],
    "QLinearMatMul": [(3, 5)],
}


def may_saturate(model: onnx.ModelProto) -> bool:
    return any(node.op_type in WEIGHTS for node in model.graph.node)


def with_unsigned_weights(model: onnx.ModelProto) -> bytes:
    """The same function, with 128 added to signed weights and their zero points."""
    model = onnx.ModelProto.FromString(model.SerializeToString())
    graph = model.graph
    nodes: list[onnx.NodeProto] = []
    types = {value.name: value.type.tensor_type.elem_type for value in graph.input}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    shift, zero = "unsigned/shift", "unsigned/zero"
    graph.initializer.append(numpy_helper.from_array(np.array(128, "int32"), shift))
    graph.initializer.append(numpy_helper.from_array(np.array(0, "int8"), zero))

    def add(op_type: str, *inputs: str, to: int | None = None) -> str:
        name = f"unsigned/{len(nodes)}"
        nodes.append(helper.make_node(op_type, inputs, [name], to=to))
        return name

    for node in graph.node:
        for weights, offset in WEIGHTS.get(node.op_type, []):
            signs = [types.get(node.input[i]) == TensorProto.INT8 for i in (0, weights)]
            if signs != [False, True]:
                continue
            node.input.extend([""] * (offset + 1 - len(node.input)))
            for index in weights, offset:
                wide = add("Cast", node.input[index] or zero, to=TensorProto.INT32)
                shifted = add("Add", wide, shift)
                node.input[index] = add("Cast", shifted, to=TensorProto.UINT8)
        nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    return bytes(model.SerializeToString())
