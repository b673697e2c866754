"""GoogLeNet as Caffe2 wrote it.

Caffe2 no longer installs. The onnx package keeps the graph that it exported,
with a ConstantOfShape in place of each weight. The published file at opset 12
came from that graph through the version converter, and so does this one.
"""

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper, version_converter

from harness.values import Feeds, free_inputs
from suite.exporters.recipes import main

GRAPHS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"


def googlenet(file: Path) -> list[Feeds]:
    model = onnx.load(GRAPHS / "light_inception_v1.onnx")
    graph = model.graph
    rng = np.random.default_rng(0)
    constants = {tensor.name: tensor for tensor in graph.initializer}
    declared = {value.name: value for value in graph.input}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = numpy_helper.to_array(constants[node.input[0]]).tolist()
        # Kernels are [out, in, h, w], but the classifier's is [1, 1, out, in].
        fan_in = math.prod(shape[1:]) if shape[0] > 1 else shape[-1]
        scale = math.sqrt(2 / fan_in) if len(shape) > 1 else 0.1
        weight = rng.normal(0, scale, shape).astype(np.float32)
        name = node.output[0]
        constants[node.input[0]].CopyFrom(numpy_helper.from_array(weight, name))
        declared[node.input[0]].CopyFrom(
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        )
        graph.node.remove(node)
    onnx.save(version_converter.convert_version(model, 12), file)
    (image,) = free_inputs(graph)
    return [{image.name: rng.standard_normal((1, 3, 224, 224), np.float32)}]


if __name__ == "__main__":
    main({"googlenet_caffe2": googlenet}, small={})
