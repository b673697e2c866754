"""The workloads that take several lines, and the parts of the others."""

from typing import Any

import numpy as np
import onnx

from harness.values import Array
from workloads.graph import Free, Graph, Layer, Workload


def image(g: Graph, channels: int, side: int) -> str:
    return g.x(Free(1), channels, g.size(side), g.size(side))


def conv(
    g: Graph,
    x: str,
    i: int,
    o: int,
    *kernel: int,
    group: int = 1,
    dilation: int = 1,
    stride: int = 1,
    transposed: bool = False,
) -> Any:
    rank = len(kernel)
    pads = [
        (k - stride) // 2 if transposed else dilation * (k // 2) for k in kernel
    ] * 2
    weights = g.w(i, o // group, *kernel) if transposed else g.w(o, i // group, *kernel)
    return g.op(
        "ConvTranspose" if transposed else "Conv",
        x,
        weights,
        g.w(o),
        group=group,
        pads=pads,
        dilations=[dilation] * rank,
        strides=[stride] * rank,
    )


def sandwich(
    channels: int, side: int, middle: Layer, channels_after: int = 0
) -> Workload:
    """`middle` between two small convolutions, so that its layout is the compiler's choice, as inside a model."""

    def build(g: Graph) -> Any:
        x = conv(g, image(g, 4, side), 4, channels, 1, 1)
        return conv(g, middle(g, x), channels_after or channels, 4, 1, 1)

    return build


def attention(
    g: Graph, heads: int, queries: int, keys: int, causal: bool = False
) -> Any:
    q, k, v = (g.x(1, heads, length, 64) for length in (queries, keys, keys))
    scores = g.op(
        "Mul", g.op("MatMul", q, g.op("Transpose", k, perm=[0, 1, 3, 2])), 0.125
    )
    if causal:
        square = g.op("Expand", -1e9, g.op("Shape", scores, start=2))
        scores = g.op("Add", scores, g.op("Trilu", square, 1))
    return g.op("MatMul", g.op("Softmax", scores), v)


def recurrent(
    kind: str,
    gates: int,
    steps: int,
    batch: int,
    width: int,
    direction: str = "forward",
) -> Workload:
    def build(g: Graph) -> Any:
        n = 1 + (direction == "bidirectional")
        extra: dict[str, Any] = {"linear_before_reset": 1} if kind == "GRU" else {}
        weights = [
            g.w(n * gates * width, width).reshape(n, -1, width) for _ in range(2)
        ]
        return g.op(
            kind,
            g.x(g.size(steps), batch, width),
            *weights,
            g.w(n, 2 * gates * width),
            hidden_size=width,
            direction=direction,
            **extra,
        )

    return build


def forest(rows: int, trees: int = 300, depth: int = 7, features: int = 40) -> Workload:
    def build(g: Graph) -> Any:
        count, inner = 2 ** (depth + 1) - 1, 2**depth - 1
        ids, owners = (
            np.tile(np.arange(count), trees),
            np.repeat(np.arange(trees), count),
        )
        leaf = ids >= inner
        return g.op(
            "TreeEnsembleRegressor",
            g.x(g.size(rows), features),
            domain="ai.onnx.ml",
            n_targets=1,
            nodes_treeids=owners,
            nodes_nodeids=ids,
            nodes_modes=np.where(leaf, "LEAF", "BRANCH_LEQ").tolist(),
            nodes_featureids=g.rng.integers(0, features, ids.size),
            nodes_values=g.w(ids.size).tolist(),
            nodes_truenodeids=np.where(leaf, 0, 2 * ids + 1),
            nodes_falsenodeids=np.where(leaf, 0, 2 * ids + 2),
            target_treeids=owners[leaf],
            target_nodeids=ids[leaf],
            target_ids=0 * ids[leaf],
            target_weights=g.w(int(leaf.sum())).tolist(),
        )

    return build


def boxes(g: Graph, count: int) -> Array:
    corner = g.rng.uniform(0, 600, (count, 2))
    return np.concatenate(
        [corner, corner + g.rng.uniform(20, 150, (count, 2))], 1
    ).astype(np.float32)


def suppression(g: Graph) -> Any:
    n = g.size(8400)
    scores = g.feed(
        g.rng.uniform(0, 1, (1, 80, n)).astype(np.float32) ** 40, (1, 80, n)
    )
    return g.op(
        "NonMaxSuppression",
        g.feed(boxes(g, n)[None], (1, n, 4)),
        scores,
        [100],
        np.array([0.5], np.float32),
        np.array([0.25], np.float32),
    )


def roi_align(g: Graph) -> Any:
    n = g.size(200)
    return g.op(
        "RoiAlign",
        image(g, 256, 50),
        g.feed(boxes(g, n), (n, 4)),
        g.ints(1, n),
        output_height=7,
        output_width=7,
        sampling_ratio=2,
        spatial_scale=1 / 16,
    )


def message_passing(g: Graph) -> Any:
    nodes, edges = g.size(5000), g.size(40000)
    x = g.x(nodes, 64)
    messages = g.op("Gather", x, g.ints(nodes, edges))
    return g.op(
        "ScatterElements",
        x,
        g.op("Expand", g.ints(nodes, edges, 1), g.op("Shape", messages)),
        messages,
        reduction="add",
    )


def scan(g: Graph) -> Any:
    body = onnx.parser.parse_graph(
        "step (float[512,16] h, float[512,16] a) => (float[512,16] n, float[512] y) "
        "{ s = Sigmoid(a)  m = Mul(h, s)  n = Add(m, a)  k = Constant<value_ints=[1]>() "
        "  y = ReduceSum<keepdims=0>(n, k) }"
    )
    return g.op(
        "Scan",
        g.x(512, 16),
        g.x(g.size(256), 512, 16),
        body=body,
        num_scan_inputs=1,
        results=2,
    )


def words(g: Graph, count: int) -> str:
    values = np.array([f"word{n}" for n in g.rng.integers(0, 20000, count)], object)
    return g.feed(values, (count,))


def carried_weights(g: Graph) -> Any:
    body = onnx.parser.parse_graph(
        "step (int64 i, bool c, float[b,400] h, float[400,400] w) => (bool d, float[b,400] n, float[400,400] v) "
        "{ d = Identity(c)  p = MatMul(h, w)  n = Tanh(p)  v = Identity(w) }"
    )
    return g.op(
        "Loop", 40, np.True_, g.x(Free(1), 400), g.w(400, 400), body=body, results=2
    )[0]


def subnormal_weights(g: Graph) -> Any:
    weights = g.w(128, 256, 1, 1)
    weights[::2] *= np.float32(1e-39)
    return g.op("Conv", image(g, 256, 16), weights)


def quantized_lstm(g: Graph) -> Any:
    weights = [
        g.rng.integers(-60, 60, (1, 256, 1024)).astype(np.int8) for _ in range(2)
    ]
    scale, zero = np.array([0.001], np.float32), np.array([0], np.int8)
    return g.op(
        "DynamicQuantizeLSTM",
        g.x(g.size(50), 1, 256),
        *weights,
        g.w(1, 2048),
        "",
        "",
        "",
        "",
        scale,
        zero,
        scale,
        zero,
        domain="com.microsoft",
        hidden_size=256,
    )


def grouped_attention(g: Graph) -> Any:
    n = g.size(2048)
    lengths = g.feed(np.array([n - 1], np.int32)), g.feed(np.array(n, np.int32))
    return g.op(
        "GroupQueryAttention",
        g.x(1, n, 256),
        g.x(1, n, 128),
        g.x(1, n, 128),
        "",
        "",
        *lengths,
        domain="com.microsoft",
        num_heads=4,
        kv_num_heads=2,
        results=3,
    )[0]


def resize(mode: str, factor: float, **attributes: Any) -> Layer:
    return lambda g, x: g.op(
        "Resize",
        x,
        "",
        np.array([1, 1, factor, factor], np.float32),
        mode=mode,
        **attributes,
    )


def unary(kind: str, **attributes: Any) -> Workload:
    return lambda g: g.op(kind, g.x(g.size(256), 1024), **attributes)


def self_attention(heads: int, length: int, causal: bool = False) -> Workload:
    return lambda g: attention(g, heads, n := g.size(length), n, causal)
