# Weights of 2, 4 and 8 bits, with scales for blocks of them.
# REQUIRES: python-package
# RUN: %python %s
import sys

import ml_dtypes
import numpy as np

from harness.beside import Cases

for dynamic in False, True:
    g = Cases(dynamic=dynamic)
    for rows, depth, columns, bits, size, zeros, level in [
        ([1], 96, 64, 4, 32, None, 4),
        ([3, 47], 200, 37, 4, 64, "packed", 4),
        ([9], 50, 70, 4, 16, "float", 0),
        ([2], 256, 33, 8, 128, "packed", 4),
        ([5], 64, 20, 8, 32, None, 1),
        ([4], 64, 16, 2, 32, None, 0),
        ([3], 32, 1, 4, 32, None, 0),
    ]:
        blocks = -(-depth // size)
        inputs = [
            g.random([*rows, depth], free=range(len(rows))),
            g.stored([columns, blocks, size * bits // 8], "uint8"),
            g.stored([columns * blocks]),
            {
                None: "",
                "packed": g.stored([columns, -(-blocks * bits // 8)], "uint8"),
                "float": g.stored([columns, blocks]),
            }[zeros],
            "",
            g.stored([columns]),
        ]
        sizes = {"K": depth, "N": columns, "bits": bits, "block_size": size}
        g.case(
            "com.microsoft.MatMulNBits",
            *inputs,
            accuracy_level=level,
            within=0.01 * (level == 4),
            **sizes,
        )

    a, sizes = g.random([5, 64], "float16", [0]), {"K": 64, "N": 24, "block_size": 32}
    g.case(
        "com.microsoft.MatMulNBits",
        a,
        g.stored([24, 2, 16], "uint8"),
        g.stored([24, 2], "float16"),
        **sizes,
    )
    a, order = g.random([5, 64], free=[0]), g.constant(np.arange(64) % 2, "int32")
    g.case(
        "com.microsoft.MatMulNBits",
        a,
        g.stored([24, 2, 16], "uint8"),
        g.stored([24, 2]),
        "",
        order,
        **sizes,
    )
    g.case(
        "com.microsoft.MatMulNBits",
        a,
        g.random([24, 2, 16], "uint8"),
        g.random([24, 2]),
        **sizes,
    )

    def nibbles(shape, dtype, g=g):
        return g.constant((g.draw(shape, "int8") >> 4).astype(dtype))

    for dtype in ml_dtypes.int4, ml_dtypes.uint4:
        w = g.node(
            "DequantizeLinear",
            nibbles([64, 21], dtype),
            g.stored([2, 21]),
            nibbles([2, 21], dtype),
            axis=0,
            block_size=48,
        )
        g.case("MatMul", a, w)
        ids = g.given([[3, -1, 0]], free=[1])
        table = nibbles([9, 40], dtype), ids, g.stored([9, 3]), nibbles([9, 3], dtype)
        g.case("com.microsoft.GatherBlockQuantized", *table, block_size=16)
        g.case(
            "com.microsoft.GatherBlockQuantized",
            nibbles([40, 6], dtype),
            ids,
            g.stored([3, 6]),
            block_size=16,
            quantize_axis=0,
        )
    w = g.node("DequantizeLinear", g.stored([21, 64], "int8"), g.stored([21]), axis=0)
    g.case("Gemm", a, w, transB=1)
    for bits, zeros in (4, g.stored([9, 2], "uint8")), (8, ""):
        table = g.stored([9, 6 * bits], "uint8"), ids, g.stored([9, 3]), zeros
        g.case("com.microsoft.GatherBlockQuantized", *table, block_size=16, bits=bits)
    g.check_kernels(cpus=sys.argv[1:])
