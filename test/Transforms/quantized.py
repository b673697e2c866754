# Narrow operands reach the CPU's instructions for them, and stay narrow in memory.
# REQUIRES: python-package
# RUN: %python %s %t.onnx
# RUN: onnx-translate %t.onnx --cpu znver4 --emit=asm | FileCheck %s --check-prefix=VNNI --implicit-check-not=vdpbf16ps
# RUN: onnx-translate %t.onnx --cpu znver4 --emit=asm --precision=bf16 | FileCheck %s --check-prefix=BF16
# RUN: onnx-translate %t.onnx --cpu x86-64-v3 --emit=asm | FileCheck %s --check-prefix=AVX2
# RUN: onnx-translate %t.onnx --cpu znver4 --emit=affine --elide-weights | FileCheck %s --check-prefix=SIZES
# VNNI: vpdpbusd
# BF16: vdpbf16ps
# Weights are widened as they are loaded, and activations beforehand.
# AVX2: vpmovsxbw
# AVX2: vpbroadcastd
# AVX2-NEXT: vpmaddwd
import sys

import onnx

from harness.beside import Cases

g = Cases()
scale, zero = g.constant(0.02, "float32"), g.constant(3, "uint8")
x = g.random([40, 128], "uint8")
for shape in [128, 192], [192, 320]:
    # SIZES-DAG: constant {{.*}} : memref<24576xi8>
    w = g.stored(shape, "int8")
    y = g.node(
        "MatMul",
        g.node("DequantizeLinear", x, scale, zero),
        g.node("DequantizeLinear", w, scale),
    )
    x = g.node("QuantizeLinear", y, scale, zero)
g.output(x, "qdq")

x = g.random([40, 256])
# Each block of 32 takes four words and a scale.
# SIZES-DAG: constant {{.*}} : memref<20480xi8>
packed = g.stored([128, 8, 16], "uint8")
g.output(
    g.node(
        "com.microsoft.MatMulNBits",
        x,
        packed,
        g.stored([128, 8]),
        K=256,
        N=128,
        block_size=32,
    ),
    "blocks",
)
# SIZES-DAG: constant {{.*}} : memref<98304xi8>
w = g.node("Cast", g.stored([256, 192], "float16"), to=onnx.TensorProto.FLOAT)
g.output(g.node("MatMul", x, w), "halves")
g.output(g.node("MatMul", x, g.stored([256, 64])), "floats")
onnx.save(g.model(), sys.argv[1])
