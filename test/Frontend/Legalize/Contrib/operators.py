# ONNX Runtime's fused and quantized operators.
# RUN: %python %s
from harness.beside import Cases

M = "com.microsoft."

for dynamic in False, True:
    g = Cases(dynamic=dynamic)
    x, skip, vector = (
        g.random([2, 5, 24], free=[0, 1]),
        g.random([2, 5, 24], free=[0, 1]),
        lambda g=g: g.stored([24]),
    )
    for name in M + "SampleOp", "MemcpyFromHost", "MemcpyToHost":
        g.case(name, x)
    g.case(M + "TransposeMatMul", x, skip, transA=1)
    g.case(M + "Gelu", x)
    g.case(M + "BiasGelu", x, vector())
    g.case(M + "FastGelu", x, vector())
    g.case(M + "QuickGelu", x)
    g.case(M + "QuickGelu", x, alpha=1.0)
    g.case(M + "FusedMatMul", x, skip, transB=1, alpha=0.5)
    g.case(
        M + "FusedMatMul",
        g.random([4, 3, 5]),
        g.random([4, 3, 6]),
        transA=1,
        transBatchA=1,
        transBatchB=1,
    )
    g.case(
        M + "FusedGemm",
        g.random([3, 7]),
        g.stored([24, 7]),
        vector(),
        transB=1,
        activation="LeakyRelu",
        activation_alpha=0.2,
    )
    conv = g.random([1, 4, 6, 6]), g.stored([24, 4, 3, 3]), vector()
    g.case(M + "FusedConv", *conv, g.random([1, 24, 4, 4]), activation="Relu")
    g.case(
        M + "FusedConv",
        *conv,
        pads=[1] * 4,
        activation="Clip",
        activation_params=[-1.0, 0.5],
    )
    g.case(
        M + "FusedConv", *conv, activation="HardSigmoid", activation_params=[0.3, 0.4]
    )
    g.case("SimplifiedLayerNormalization", x, vector(), epsilon=0.01, count=2)
    for name, more in ("Skip", [vector()]), ("SkipSimplified", []):
        results = g.node_with_results(
            4, M + name + "LayerNormalization", x, skip, vector(), vector(), *more
        )
        g.expect(results[0], label=name)
        g.expect(results[3], label=name)
    ids = g.given([[1, 8, 3], [4, 0, 2]], "int32", [0, 1])
    flags = g.given([[1, 1, 0], [1, 0, 0]], "int32", [0, 1])
    tables = [g.stored([size, 24]) for size in (9, 9, 2)]
    g.case(
        M + "EmbedLayerNormalization",
        ids,
        flags,
        *tables,
        vector(),
        vector(),
        flags,
        count=3,
    )
    g.case(
        M + "EmbedLayerNormalization",
        ids,
        "",
        *tables[:2],
        "",
        vector(),
        vector(),
        "",
        ids,
        count=2,
    )

    for dtype in "uint8", "int8":

        def parameters(scale, g=g, dtype=dtype):
            return g.constant(scale, "float32"), g.constant(g.draw([], dtype) // 4)

        shapes = [9, 24], [9, 24], [2, 24], [24], [24]
        scales, zeros = zip(*(parameters(0.01 * n) for n in range(1, 6)), strict=True)
        g.case(
            M + "QEmbedLayerNormalization",
            ids,
            flags,
            *(g.stored(shape, dtype) for shape in shapes),
            flags,
            *scales,
            *zeros,
            count=2,
        )
        middle = g.constant([128 if dtype == "uint8" else 0] * 2, dtype)
        g.case(
            M + "DynamicQuantizeLSTM",
            g.random([4, 2, 6], free=[0]),
            g.stored([2, 6, 20], dtype),
            g.stored([2, 5, 20], dtype),
            g.stored([2, 40]),
            *[""] * 4,
            *[g.constant([0.002, 0.003], "float32"), middle] * 2,
            hidden_size=5,
            direction="bidirectional",
            count=3,
        )

        def quantized(shape, scale=0.02, g=g, dtype=dtype):
            return g.random(shape, dtype), *parameters(scale)

        w, scales, zeros = (
            g.stored([24, 17], dtype),
            g.stored([17]),
            g.stored([17], dtype),
        )
        g.case(M + "DynamicQuantizeMatMul", x, w, scales, zeros, g.stored([17]))
        a, scale, zero = quantized([5, 24])
        g.case(
            M + "MatMulIntegerToFloat", a, w, scale, scales, zero, zeros, g.stored([17])
        )
        gemm = (
            a,
            scale,
            zero,
            g.stored([17, 24], dtype),
            *parameters(0.001),
            g.constant(range(17), "int32"),
        )
        g.case(M + "QGemm", *gemm, transB=1, alpha=2.0)
        g.case(M + "QGemm", *gemm, *parameters(0.05), transB=1, within=1)
        image = quantized([2, 3, 6, 6])
        for name, inputs, attributes in [
            ("Add", [*image, *quantized([6])], {}),
            ("Mul", [*image, *quantized([3, 1, 1])], {}),
            ("Sigmoid", image, {}),
            ("LeakyRelu", image, {"alpha": 0.1}),
            ("GlobalAveragePool", image, {"channels_last": 1}),
            ("AveragePool", image, {"kernel_shape": [3, 3], "pads": [1] * 4}),
            ("Where", [g.random([6], "bool"), *image, *quantized([6])], {}),
        ]:
            g.case(
                M + "QLinear" + name, *inputs, *parameters(0.03), within=1, **attributes
            )
        g.case(
            M + "QLinearConcat",
            *parameters(0.03),
            *image,
            *quantized([2, 1, 6, 6], 0.01),
            axis=1,
            within=1,
        )
        whole = (
            g.constant(1 / 256, "float32"),
            g.constant(-128 * (dtype == "int8"), dtype),
        )
        g.case(M + "QLinearSoftmax", *image, *whole, axis=2, opset=13, within=1)
        g.case(M + "DequantizeLinear", *image)
        g.case(M + "QuantizeLinear", x, *parameters(0.03))
    g.check()
