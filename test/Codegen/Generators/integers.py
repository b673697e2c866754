# Products of bytes are exact, with any signs and zero points.
# REQUIRES: python-package
# RUN: %python %s
import sys

import numpy as np
from onnx import TensorProto

from harness.beside import Cases

for dynamic in False, True:
    g = Cases(dynamic=dynamic)
    for rows, depth, columns, first, second in [
        ([1], 64, 70, "uint8", "int8"),
        ([2, 13], 37, 17, "uint8", "uint8"),
        ([7], 3, 130, "int8", "int8"),
        ([29], 4100, 33, "uint8", "int8"),
    ]:
        a = g.random([*rows, depth], first, free=range(len(rows)))
        for make in g.stored, g.random:
            g.case(
                "MatMulInteger",
                a,
                make([depth, columns], second),
                make([], first),
                make([columns], second),
            )
    # One column is a sum along a vector, which LLVM has patterns for.
    for depth in 4, 8, 16, 32, 64:
        a = g.random([5, depth], "uint8", [0])
        g.case("MatMulInteger", a, g.stored([depth, 1], "int8"))
        x, y = (
            g.node("Cast", v, to=TensorProto.INT32)
            for v in (a, g.random([depth], "uint8"))
        )
        g.case("ReduceL1", g.node("Sub", x, y), g.constant([1], "int64"))
    # The sums of pairs would saturate 16 bits.
    g.case(
        "MatMulInteger",
        g.given(np.full([5, 40], 255), "uint8", [0]),
        g.constant(np.full([40, 20], -128), "int8"),
    )
    g.case(
        "MatMulInteger",
        g.stored([6, 10], "uint8"),
        g.random([3, 10, 21], "int8", [0, 2]),
    )

    for channels, filters, groups, taps, second, more in [
        (3, 20, 1, 3, "int8", {"strides": [2, 2], "pads": [1] * 4}),
        (16, 35, 1, 3, "uint8", {"auto_pad": "SAME_UPPER"}),
        (10, 8, 1, 1, "int8", {}),
        (19, 19, 19, 3, "uint8", {"pads": [1, 0, 1, 2]}),
        (24, 12, 2, 2, "uint8", {"dilations": [2, 3]}),
    ]:
        x = g.random([2, channels, 11, 9], "uint8", [0, 2])
        w = g.stored([filters, channels // groups, taps, taps], second)
        g.case(
            "ConvInteger",
            x,
            w,
            g.random([], "uint8"),
            g.stored([], second),
            group=groups,
            **more,
        )

    # Without VNNI these take Winograd's transform, which must hold extremes too.
    for shape, filters in ([2, 51, 7, 8], 50), ([1, 64, 9, 5], 48):
        w = g.draw([filters, shape[1], 3, 3], "int8")
        w[0], w[1] = -128, 127
        for x in g.draw(shape, "uint8"), np.full(shape, 255, "uint8"):
            given = g.given(x, free=[0, 2, 3])
            g.case("ConvInteger", given, g.constant(w), pads=[1] * 4)

    g.case("DynamicQuantizeLinear", g.random([9, 50], free=[0]), count=3, within=1e-6)
    g.case("DynamicQuantizeLinear", g.given(np.zeros(5), "float32"), count=3)
    g.check_kernels(cpus=sys.argv[1:])
