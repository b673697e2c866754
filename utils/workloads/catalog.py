"""The workloads, by name."""

import numpy as np
from onnx import TensorProto

from workloads.blocks import (
    attention,
    carried_weights,
    conv,
    forest,
    grouped_attention,
    image,
    message_passing,
    quantized_lstm,
    recurrent,
    resize,
    roi_align,
    sandwich,
    scan,
    self_attention,
    subnormal_weights,
    suppression,
    unary,
    words,
)
from workloads.graph import Free, Workload

WORKLOADS: dict[str, Workload] = {
    "conv_stem_7x7": lambda g: conv(g, image(g, 3, 224), 3, 64, 7, 7, stride=2),
    "conv_3x3_stride2": sandwich(
        128, 56, lambda g, x: conv(g, x, 128, 128, 3, 3, stride=2)
    ),
    "conv_3x3_dilated": sandwich(
        256, 33, lambda g, x: conv(g, x, 256, 256, 3, 3, dilation=6)
    ),
    "conv_3x3_narrow": sandwich(8, 256, lambda g, x: conv(g, x, 8, 8, 3, 3)),
    "conv_3x3_to_rgb": lambda g: conv(
        g, conv(g, image(g, 3, 256), 3, 64, 1, 1), 64, 3, 3, 3
    ),
    "conv_to_one_channel": lambda g: conv(g, g.x(Free(1), 32, 172, 88), 32, 1, 7, 3),
    "conv_subnormal_weights": subnormal_weights,
    "conv_5x5": sandwich(64, 56, lambda g, x: conv(g, x, 64, 64, 5, 5)),
    "conv_groups_of_4": sandwich(
        128, 56, lambda g, x: conv(g, x, 128, 128, 3, 3, group=32)
    ),
    "conv_groups_of_2": sandwich(
        64, 56, lambda g, x: conv(g, x, 64, 64, 3, 3, group=32)
    ),
    "conv_depthwise_7x7": sandwich(
        96, 56, lambda g, x: conv(g, x, 96, 96, 7, 7, group=96)
    ),
    "conv_depthwise_doubling": sandwich(
        32, 112, lambda g, x: conv(g, x, 32, 64, 3, 3, group=32), 64
    ),
    "conv_one_channel_blur": lambda g: conv(g, image(g, 1, 512), 1, 1, 5, 5),
    "conv_1d_dilated": lambda g: conv(
        g, g.x(1, 128, g.size(4000)), 128, 128, 7, dilation=3
    ),
    "conv_1d_filter_bank": lambda g: conv(
        g, g.x(1, 1, g.size(48000)), 1, 258, 256, stride=128
    ),
    "conv_1d_depthwise": lambda g: conv(
        g, g.x(1, 256, g.size(500)), 256, 256, 31, group=256
    ),
    "conv_3d": lambda g: conv(
        g, g.x(1, 32, g.size(16), g.size(32), g.size(32)), 32, 32, 3, 3, 3
    ),
    "conv_transpose_2x2": sandwich(
        128, 56, lambda g, x: conv(g, x, 128, 64, 2, 2, stride=2, transposed=True), 64
    ),
    "conv_transpose_4x4": sandwich(
        128, 32, lambda g, x: conv(g, x, 128, 64, 4, 4, stride=2, transposed=True), 64
    ),
    "conv_transpose_1d": lambda g: conv(
        g, g.x(1, 256, g.size(200)), 256, 128, 16, stride=8, transposed=True
    ),
    "conv_transpose_to_wave": lambda g: conv(
        g, g.x(1, 514, g.size(300)), 514, 1, 512, stride=128, transposed=True
    ),
    "conv_deformable": lambda g: g.op(
        "DeformConv",
        g.x(1, 64, n := g.size(40), n),
        g.w(64, 64, 3, 3),
        g.x(1, 18, n, n),
        pads=[1] * 4,
    ),
    "pool_max": sandwich(
        64,
        112,
        lambda g, x: g.op(
            "MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4
        ),
    ),
    "pool_max_13x13": sandwich(
        256, 20, lambda g, x: g.op("MaxPool", x, kernel_shape=[13, 13], pads=[6] * 4)
    ),
    "pool_max_heat_map": lambda g: g.op(
        "MaxPool", image(g, 1, 480), kernel_shape=[9, 9], pads=[4] * 4
    ),
    "pool_max_indices": lambda g: g.op(
        "MaxPool", image(g, 32, 128), kernel_shape=[2, 2], strides=[2, 2], results=2
    ),
    "pool_average": sandwich(
        192, 35, lambda g, x: g.op("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4)
    ),
    "resize_nearest": sandwich(128, 40, resize("nearest", 2)),
    "resize_linear": sandwich(64, 64, resize("linear", 4)),
    "resize_logits": lambda g: resize("linear", 8)(g, image(g, 21, 64)),
    "resize_cubic": lambda g: resize("cubic", 2)(g, image(g, 3, 256)),
    "resize_antialias": lambda g: resize("linear", 0.25, antialias=1)(
        g, image(g, 3, 900)
    ),
    "pixel_shuffle": sandwich(
        64, 96, lambda g, x: g.op("DepthToSpace", x, blocksize=2, mode="CRD"), 16
    ),
    "pad_reflect": sandwich(
        32, 128, lambda g, x: g.op("Pad", x, [0, 0, 3, 3, 0, 0, 3, 3], mode="reflect")
    ),
    "norm_instance": sandwich(
        64, 128, lambda g, x: g.op("InstanceNormalization", x, g.w(64), g.w(64))
    ),
    "norm_local_response": sandwich(64, 56, lambda g, x: g.op("LRN", x, size=5)),
    "norm_layer": lambda g: g.op(
        "LayerNormalization", g.x(g.size(256), 768), g.w(768), g.w(768)
    ),
    "grid_sample": lambda g: g.op(
        "GridSample", image(g, 32, 64), g.x(1, g.size(64), g.size(64), 2)
    ),
    "roi_align": roi_align,
    "suppression": suppression,
    "image_bytes_to_planes": lambda g: g.op(
        "Div",
        g.op(
            "Cast",
            g.op(
                "Transpose",
                g.ints(256, 1, g.size(640), g.size(640), 3, dtype=np.uint8),
                perm=[0, 3, 1, 2],
            ),
            to=TensorProto.FLOAT,
        ),
        255.0,
    ),
    "matmul_one_row": lambda g: g.op("MatMul", g.x(1, 2048), g.w(2048, 2048)),
    "matmul_few_rows": lambda g: g.op("MatMul", g.x(g.size(5), 1024), g.w(1024, 4096)),
    "matmul_large": lambda g: g.op("MatMul", g.x(g.size(1024), 1024), g.w(1024, 1024)),
    "matmul_one_column": lambda g: g.op("MatMul", g.x(g.size(4096), 256), g.w(256, 1)),
    "matmul_two_inputs": lambda g: g.op(
        "Gemm", g.x(g.size(256), 384), g.x(g.size(4000), 384), transB=1
    ),
    "matmul_row_by_input": lambda g: g.op(
        "Gemm", g.x(1, 384), g.x(g.size(10000), 384), transB=1
    ),
    "matmul_many_tiny": lambda g: g.op(
        "MatMul", g.x(n := g.size(20000), 4, 4), g.x(n, 4, 4)
    ),
    "matmul_double": lambda g: g.op(
        "MatMul",
        g.x(g.size(256), 512, dtype=np.float64),
        g.w(512, 512, dtype=np.float64),
    ),
    "einsum_three_way": lambda g: g.op(
        "Einsum",
        g.x(n := g.size(128), 64),
        g.w(32, 64, 64),
        g.x(n, 64),
        equation="bi,oij,bj->bo",
    ),
    "attention_512": self_attention(12, 512),
    "attention_4096": self_attention(2, 4096),
    "attention_causal": self_attention(8, 1024, causal=True),
    "attention_grouped": grouped_attention,
    "attention_one_query": lambda g: attention(g, 12, 1, g.size(1024)),
    "lstm_both_ways": recurrent("LSTM", 4, 200, 1, 256, "bidirectional"),
    "lstm_batch": recurrent("LSTM", 4, 50, 32, 256),
    "lstm_one_step": recurrent("LSTM", 4, 1, 1, 128),
    "lstm_int8": quantized_lstm,
    "loop_carried_weights": carried_weights,
    "gru": recurrent("GRU", 3, 200, 1, 256),
    "scan_state_space": scan,
    "softmax_vocabulary": lambda g: g.op("LogSoftmax", g.x(g.size(8), 50257)),
    "softmax_two_classes": lambda g: g.op("Softmax", g.x(g.size(20000), 2)),
    "softmax_channels": lambda g: g.op("Softmax", image(g, 21, 128), axis=1),
    "argmax_vocabulary": lambda g: g.op("ArgMax", g.x(g.size(8), 50257), axis=-1),
    "argmax_channels": lambda g: g.op("ArgMax", image(g, 21, 256), axis=1),
    "top_50_of_vocabulary": lambda g: g.op(
        "TopK", g.x(g.size(4), 50257), [50], results=2
    ),
    "top_300_of_anchors": lambda g: g.op(
        "TopK", g.x(1, g.size(672000)), [300], results=2
    ),
    "top_2_of_experts": lambda g: g.op("TopK", g.x(g.size(2048), 64), [2], results=2),
    "sort": lambda g: g.op(
        "TopK", x := g.x(g.size(50000)), g.op("Shape", x), results=2
    ),
    "unique": lambda g: g.op("Unique", g.ints(5000, g.size(50000)), results=4),
    "nonzero": lambda g: g.op("NonZero", g.op("Greater", image(g, 1, 512), 2.0)),
    "compress": lambda g: g.op(
        "Compress", g.x(n := g.size(25000), 85), g.op("Greater", g.x(n), 1.0), axis=0
    ),
    "cumulative_sum_rows": lambda g: g.op("CumSum", g.x(g.size(64), 4096), 1),
    "cumulative_sum_columns": lambda g: g.op("CumSum", g.x(g.size(1024), 256), 0),
    "sum_all": lambda g: g.op("ReduceSum", g.x(g.size(1000), 1000)),
    "sum_columns": lambda g: g.op("ReduceSum", g.x(g.size(1000), 768), [0]),
    "max_rows": lambda g: g.op("ReduceMax", g.x(g.size(8400), 80), [1]),
    "embedding_bag": lambda g: g.op(
        "ReduceSum",
        g.op("Gather", g.w(100000, 64), g.ints(100000, g.size(256), 30)),
        [1],
    ),
    "gather_last_axis": lambda g: g.op(
        "Gather", g.x(g.size(256), 2048), g.ints(2048, g.size(1024)), axis=1
    ),
    "gather_elements": lambda g: g.op(
        "GatherElements",
        g.x(12, n := g.size(128), 512),
        g.ints(512, 12, n, 128),
        axis=2,
    ),
    "gather_nd": lambda g: g.op(
        "GatherND", g.x(128, 128, 64), g.ints(128, g.size(8000), 2)
    ),
    "scatter_nd_rows": lambda g: g.op(
        "ScatterND",
        g.x(4096, 128),
        g.ints(4096, n := g.size(2000), 1),
        g.x(n, 128),
        reduction="add",
    ),
    "message_passing": message_passing,
    "one_hot": lambda g: g.op(
        "OneHot", g.ints(1000, g.size(512)), 1000, np.array([0, 1], np.float32)
    ),
    "tile": lambda g: g.op("Tile", g.x(1, g.size(100), 256), [16, 1, 1]),
    "transpose": lambda g: g.op("Transpose", g.x(g.size(1000), g.size(700))),
    "slice_every_other": lambda g: g.op(
        "Slice", image(g, 3, 640), [0, 1], [9999, 9999], [2, 3], [2, 2]
    ),
    "concat_columns": lambda g: g.op(
        "Concat", *[g.x(n, 1) for n in [g.size(10000)] * 20], axis=1
    ),
    "where_mask": lambda g: g.op(
        "Where", g.op("Less", g.x(1, n := g.size(256), 256), 0.0), g.x(12, n, 256), -1e9
    ),
    "stft": lambda g: g.op(
        "STFT", g.x(1, g.size(48000), 1), 160, np.hanning(400).astype(np.float32), 400
    ),
    "dft_1024": lambda g: g.op("DFT", g.x(g.size(100), 1024, 1), onesided=1),
    "dft_long": lambda g: g.op("DFT", g.x(1, Free(4096), 2)),
    "dft_prime": lambda g: g.op("DFT", g.x(1, 2003, 2)),
    "power": lambda g: g.op("Pow", g.op("Abs", g.x(g.size(256), 1024)), 0.3),
    "logarithm": lambda g: g.op("Log", g.op("Abs", g.x(g.size(256), 1024))),
    **{
        kind.lower(): unary(kind)
        for kind in ["Sin", "Atan", "Gelu", "Mish", "Softplus", "Round"]
    },
    "integer_division": lambda g: g.op("Mod", g.ints(10**9, g.size(200000)), 1000003),
    "forest_one_row": forest(1),
    "forest_batch": forest(2000),
    "label_encoder": lambda g: g.op(
        "LabelEncoder",
        words(g, g.size(5000)),
        domain="ai.onnx.ml",
        keys_strings=[f"word{n}" for n in range(20000)],
        values_int64s=range(20000),
    ),
    "zip_map": lambda g: g.op(
        "ZipMap",
        g.x(g.size(2000), 4),
        domain="ai.onnx.ml",
        classlabels_strings=list("abcd"),
    ),
    "regex": lambda g: g.op(
        "RegexFullMatch", words(g, g.size(5000)), pattern=r"[a-z]+(\d\d)*7?"
    ),
    "svm_rbf": lambda g: g.op(
        "SVMRegressor",
        g.x(g.size(200), 40),
        domain="ai.onnx.ml",
        kernel_type="RBF",
        n_supports=2000,
        kernel_params=[0.02, 0.0, 3.0],
        support_vectors=g.w(80000).tolist(),
        coefficients=g.w(2000).tolist(),
        rho=[0.1],
    ),
}
