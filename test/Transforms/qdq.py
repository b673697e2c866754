# Operators between DequantizeLinear and QuantizeLinear work on the integers.
# REQUIRES: python-package
# RUN: %python %s %t.onnx
# RUN: onnx-translate %t.onnx --emit=affine --elide-weights --cpu icelake-server \
# RUN:   | FileCheck %s --implicit-check-not=vector.fma
# CHECK: vpdpbusd
import sys

import numpy as np
import onnx

from harness.beside import Cases


def parameters(g, scale, dtype):
    return g.constant(scale, "float32"), g.constant(g.draw(np.shape(scale), dtype) // 8)


def read(g, values, scale, dtype, **attributes):
    return g.node(
        "DequantizeLinear", values, *parameters(g, scale, dtype), **attributes
    )


def weights(g, shape, axis, symmetric=True):
    scale = g.constant(g.rng.uniform(1e-3, 2e-3, shape[axis]), "float32")
    zero = g.constant(g.draw([shape[axis]], "int8") * (not symmetric) // 8)
    return g.node("DequantizeLinear", g.stored(shape, "int8"), scale, zero, axis=axis)


for dtype in "int8", "uint8":
    g = Cases(dynamic=dtype == "int8")

    def expect_quantized(value, g=g, dtype=dtype):
        g.expect(g.node("QuantizeLinear", value, *parameters(g, 0.04, dtype)), within=1)

    x = read(g, g.random([2, 16, 9, 9], dtype, [0]), 0.01, dtype)
    bias = g.node(
        "DequantizeLinear",
        g.constant(np.arange(24) * 99, "int32"),
        g.constant(1e-4, "float32"),
    )
    expect_quantized(
        g.node(
            "Relu", g.node("Conv", x, weights(g, [24, 16, 3, 3], 0), bias, pads=[1] * 4)
        )
    )
    expect_quantized(
        g.node("Conv", x, weights(g, [16, 1, 3, 3], 0, False), group=16, strides=[2, 2])
    )
    expect_quantized(g.node("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4))
    expect_quantized(
        g.node("Add", x, read(g, g.random([16, 1, 1], dtype), 0.02, dtype))
    )
    a = read(g, g.random([5, 40], dtype, [0]), 0.01, dtype)
    expect_quantized(g.node("MatMul", a, weights(g, [40, 24], 1)))
    g.case("Gemm", a, weights(g, [24, 40], 0, False), bias, transB=1, alpha=0.5)
    g.case("MatMul", a, read(g, g.random([3, 40, 7], dtype), 0.01, dtype))
    onnx.save(g.model(), sys.argv[1])

    # Scales along the axis that is summed leave the product in floats.
    g.case("MatMul", a, weights(g, [40, 24], 0))
    g.case("Conv", x, weights(g, [24, 16, 1, 1], 1))
    g.case(
        "MaxPool", read(g, g.random([1, 2, 4], dtype), -0.5, dtype), kernel_shape=[2]
    )
    g.check()
