"""Proposals of narrow products."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto

from fuzz.builder import Builder, Extent, Tensor, extent
from fuzz.windows import choose_groups, make_window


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


PROPOSALS = {convolve: 2.0, multiply: 2.0}
