# Each kind of kernel, cross-compiled and run under QEMU.
# REQUIRES: aarch64
# RUN: rm -rf %t && mkdir %t && %python %s %t
# RUN: onnx-translate %t/model.onnx --target aarch64 --emit=asm | FileCheck %s
# RUN: onnx-translate %t/model.onnx --target aarch64 --cpu neoverse-n1 --emit=asm | FileCheck %s --check-prefix=DOT
# DOT: sdot v{{[0-9]+}}.4s
# CHECK: fmla v{{[0-9]+}}.4s
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto

from harness.emulation import Emulated
from harness.graphs import Graph

graph, rng = Graph(), np.random.default_rng(0)
x = graph.input([1, 24, 30, 29])
y = graph.node(
    "Relu", graph.node("Conv", x, graph.weight([38, 24, 3, 3]), pads=[1] * 4)
)
y = graph.node("Conv", y, graph.weight([38, 1, 3, 3]), group=38, strides=[2, 2])
graph.output(graph.node("MaxPool", y, kernel_shape=[2, 2]), "convolutions")
x = graph.input([2, 37, 45])
y = graph.node("Gelu", graph.node("MatMul", x, graph.weight([45, 45])))
y = graph.node(
    "MatMul",
    graph.node("LayerNormalization", y, graph.weight([45])),
    graph.node("Transpose", x, perm=[0, 2, 1]),
)
graph.output(graph.node("Softmax", y), "transformer")
graph.output(graph.node("Gather", x, graph.input([7], "int64"), axis=2), "gather")
graph.output(graph.node("Pow", graph.node("Cosh", x), graph.node("Sin", x)), "libm")
for narrow in TensorProto.FLOAT16, TensorProto.BFLOAT16:
    y = graph.node("Cast", graph.node("Cast", x, to=narrow), to=TensorProto.DOUBLE)
    graph.output(y, "casts")
y = graph.node("Cast", graph.input([5], "int8"), to=TensorProto.STRING)
graph.output(graph.node("Cast", y, to=TensorProto.INT32), "strings")

for kind in "uint8", "int8":
    y = graph.node(
        "MatMulInteger",
        graph.input([9, 45], kind),
        graph.constant(rng.integers(-64, 64, [45, 21]), "int8"),
        graph.constant(5, kind),
    )
    graph.output(y, "bytes")
for bits in 4, 8:
    packed = graph.constant(rng.integers(0, 256, [21, 2, 4 * bits]), "uint8")
    # At any accuracy level, the rounding of a block leaves signs as they are.
    y = graph.node(
        "com.microsoft.MatMulNBits",
        graph.node("Sign", x),
        packed,
        graph.weight([21, 2]),
        K=45,
        N=21,
        bits=bits,
        block_size=32,
        accuracy_level=4,
    )
    graph.output(y, "blocks")

flags = ["--target=aarch64-linux-gnu", "--cpu=generic,neoverse-n1"]
program = Emulated(graph.model(), Path(sys.argv[1]), flags)
assert program.run("cortex-a53") == "ran the code for generic"
assert program.run("max") == "ran the code for neoverse-n1"
