"""Proposals of narrow products, and of ONNX Runtime's own operators."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto

from fuzz.builder import Builder, Extent, Tensor, UnfitError, extent
from fuzz.windows import choose_groups, make_window

M = "com.microsoft."


def filled(b: Builder, most: int) -> Extent:
    """ONNX Runtime's own operators do not all survive an empty tensor."""
    first, second = b.extent(most)
    return max(first, 1), max(second, 1)


def make_bytes(b: Builder, shape: Sequence[int | Extent]) -> tuple[Tensor, Tensor]:
    """An input, and its zero point."""
    dtype = b.one_of("uint8", "uint8", "int8")
    sizes = [[extent(size)[run] for size in shape] for run in (0, 1)]
    x = b.feed([b.rng.integers(0, 256, size).astype(dtype) for size in sizes])
    return x, b.parameter(np.array(b.one_of(0, 128, 77)).astype(dtype), dtype)


def make_weights(
    b: Builder, shape: Sequence[int], zeros: Sequence[int]
) -> tuple[Tensor, Tensor]:
    """Of 7 bits, since without VNNI ONNX Runtime's sums of pairs saturate."""
    dtype, low = b.one_of(("int8", -64), ("int8", -64), ("uint8", 0))
    zero = b.rng.integers(low, low + 128, zeros) * b.chance(0.5)
    weights = b.rng.integers(low, low + 128, shape)
    return b.parameter(weights, dtype), b.constant(zero, dtype)


def dequantize(b: Builder, x: Tensor, zero: Tensor, axis: int | None = None) -> Tensor:
    scale = b.constant(b.rng.uniform(0.002, 0.02, zero.runs[0][0].shape), "float32")
    return b.add("DequantizeLinear", x, scale, zero, axis=axis if zero.rank else None)


def convolve(b: Builder) -> None:
    sizes = [filled(b, 17) for _ in range(b.one_of(1, 2, 2))]
    x, zero = make_bytes(b, [filled(b, 2), b.size(48), *sizes])
    window, groups = make_window(b, x), choose_groups(b, x.fixed(1))
    filters = groups * (b.size() if groups == 1 else b.one_of(1, 1, 2))
    shape = [filters, x.fixed(1) // groups, *window["kernel_shape"]]
    if b.chance(0.3):
        w, own = make_weights(b, shape, [])
        b.add("ConvInteger", x, w, zero, own, group=groups, **window)
        return
    w = dequantize(b, *make_weights(b, shape, b.one_of([], [filters])), axis=0)
    bias = b.operand([filters], "float32") if b.chance(0.6) else None
    b.add("Conv", dequantize(b, x, zero), w, bias, group=groups, **window)


def multiply(b: Builder) -> None:
    """Bytes or floats, by weights of bytes or of halves."""
    if b.chance(0.6):
        rows = [filled(b, 33) for _ in range(b.between(0, 2))]
        x = dequantize(b, *make_bytes(b, [*rows, b.size(200)]))
    else:
        x = b.pick("f", range(1, 5), lambda t: t.dtype == np.float32)
    shape, is_turned = [x.fixed(-1), b.size(129)], x.rank == 2 and b.chance(0.4)
    if b.chance(0.2):
        w = b.add("Cast", b.operand(shape, "float16"), to=TensorProto.FLOAT)
        b.add("MatMul", x, w)
    elif is_turned:
        w = dequantize(b, *make_weights(b, shape[::-1], shape[1:]), axis=0)
        b.add("Gemm", x, w, b.operand(shape[1:], "float32"), transB=1)
    else:
        b.add(
            "MatMul",
            x,
            dequantize(b, *make_weights(b, shape, b.one_of([], shape[1:])), axis=1),
        )


def multiply_blocks(b: Builder) -> None:
    bits, size, level = b.one_of(4, 4, 8), b.one_of(16, 32, 128), b.one_of(0, 4)
    rows = [filled(b, 70) for _ in range(b.between(1, 2))]
    depth, columns = b.size(200), b.size(129)
    # These integers stay as they are when a block is rounded to 8 bits.
    arrays = [
        b.rng.integers(-127, 128, [*(row[run] for row in rows), depth])
        for run in (0, 1)
    ]
    for array in arrays:
        array[..., ::size] = 127
    blocks = -(-depth // size)
    zeros = b.rng.integers(0, 256, [columns, -(-blocks * bits // 8)])
    b.add(
        M + "MatMulNBits",
        b.feed([array.astype(np.float32) for array in arrays]),
        b.parameter(
            b.rng.integers(0, 256, [columns, blocks, size * bits // 8]), "uint8"
        ),
        b.parameter(b.rng.normal(0, 1e-2 / 2**bits, [columns, blocks]), "float32"),
        b.constant(zeros, "uint8") if b.chance(0.5) else None,
        K=depth,
        N=columns,
        bits=bits,
        block_size=size,
        accuracy_level=level,
    )


def fused(b: Builder) -> None:
    x = b.pick("f", [2, 3], lambda t: t.dtype == np.float32)
    if not all(run[0].size for run in x.runs):
        raise UnfitError
    vector = b.operand([x.fixed(-1)], x.dtype)
    name = b.one_of(
        "Gelu",
        "QuickGelu",
        "BiasGelu",
        "FastGelu",
        "Skip",
        "SkipSimplified",
        "FusedMatMul",
    )
    if name.startswith("Skip"):
        b.add(
            f"{M}{name}LayerNormalization",
            x,
            b.operand(x.shape, x.dtype),
            vector,
            epsilon=1e-3,
        )
    elif name == "FusedMatMul":
        b.add(
            M + name,
            x,
            b.operand([b.size(), x.fixed(-1)], x.dtype),
            transB=1,
            alpha=0.2,
        )
    else:
        b.add(M + name, x, vector if name in ("BiasGelu", "FastGelu") else None)


def attend(b: Builder) -> None:
    batch, length, past = filled(b, 2), filled(b, 33), b.one_of(0, 0, 7)
    shared, width = b.between(1, 3), b.one_of(16, 32)
    name = b.one_of("Attention", "MultiHeadAttention", "GroupQueryAttention")
    heads = shared * (b.between(1, 3) if name[0] == "G" else 1)
    length = (1, 1) if past and name[0] == "G" else length
    q, k, v = (
        b.input([batch, length, n * width], "float32") for n in (heads, shared, shared)
    )
    angles = b.rng.normal(0, 1, [50, width // 2])
    tables = [b.constant(turn(angles), "float32") for turn in (np.cos, np.sin)]
    if name == "Attention":
        w = b.operand([q.fixed(2), 3 * q.fixed(2)], "float32", q.fixed(2) ** -0.5)
        b.add(
            M + name,
            q,
            w,
            b.operand([w.fixed(1)], "float32"),
            num_heads=heads,
            unidirectional=b.between(0, 1),
        )
    elif name == "MultiHeadAttention":
        q = b.add(
            M + "RotaryEmbedding",
            q,
            b.parameter([past]),
            *tables,
            interleaved=b.between(0, 1),
        )
        b.add(M + name, q, k, v, num_heads=heads)
    else:
        caches = [
            b.input([batch, shared, past, width], "float32") if past else None
            for _ in "kv"
        ]
        last = b.feed(
            [np.full(batch[run], past + length[run] - 1, "int32") for run in (0, 1)]
        )
        total = b.feed([np.array(past + size, "int32") for size in length])
        b.add_many(
            3,
            M + name,
            q,
            k,
            v,
            *caches,
            last,
            total,
            *tables,
            num_heads=heads,
            kv_num_heads=shared,
            do_rotary=b.between(0, 1),
        )


PROPOSALS = {
    convolve: 2.0,
    multiply: 2.0,
    multiply_blocks: 1.0,
    fused: 1.0,
    attend: 1.0,
}
