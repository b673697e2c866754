"""Proposals of nodes that compute."""

from typing import Any

import numpy as np
from onnx import helper

from fuzz.builder import Builder, Extent, Tensor, UnfitError

FUNCTIONS = """Abs Acos Asinh Atan Ceil Celu Cos Elu Erf Exp Floor Gelu HardSigmoid HardSwish
LeakyRelu Log Mish Neg Reciprocal Relu Relu Relu Round Selu Shrink Sigmoid Sign Sin
Softplus Softsign Sqrt Tanh ThresholdedRelu"""
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Max Mean Mean Min Prod Sum Sum SumSquare"


def broadcast_to(b: Builder, x: Tensor) -> list[Extent]:
    """A shape that broadcasts to that of `x`, perhaps only in one run."""
    shape = [
        b.one_of(size, size, size, (1, 1), (1, size[1]) if b.is_dynamic else size)
        for size in x.shape
    ]
    return shape[b.one_of(0, 0, b.between(0, x.rank)) :]


def some_axes(b: Builder, x: Tensor) -> list[int]:
    axes = b.random.sample(range(x.rank), b.between(1, min(x.rank, 3)))
    return [axis - x.rank * (b.opset >= 11 and b.chance(0.3)) for axis in axes]


def some_axis(b: Builder, x: Tensor) -> int:
    return x.rank - 1 if b.chance(0.3) and x.rank else some_axes(b, x)[0]


def avoid_pole(b: Builder, x: Tensor) -> None:
    """The sign of a computed zero is open, and so is that of its reciprocal."""
    if all(x is not t for t in b.inputs) and not all(run[0].all() for run in x.runs):
        raise UnfitError


def unary(b: Builder) -> None:
    name = b.one_of(*FUNCTIONS.split())
    x = b.pick("fi" if name in ("Abs", "Neg", "Sign", "Relu") else "f")
    attributes: dict[str, Any] = {}
    if name in ("Celu", "Elu", "HardSigmoid", "LeakyRelu", "Selu", "ThresholdedRelu"):
        attributes["alpha"] = b.one_of(None, 0.3, 1.5)
    if name == "Reciprocal":
        avoid_pole(b, x)
    if name == "Gelu":
        attributes["approximate"] = b.one_of(None, "tanh")
    b.add(name, b.add("Abs", x) if name in ("Log", "Sqrt") else x, **attributes)


def binary(b: Builder) -> None:
    name = b.one_of(
        *["Add", "Mul", "Sub"] * 3,
        "Div",
        "Max",
        "Min",
        "Mod",
        "PRelu",
        "Pow",
        "Sum",
        "Mean",
    )
    x = b.pick("fiu")
    y = b.operand(broadcast_to(b, x), x.dtype)
    if name == "Pow":
        y = b.constant(
            b.one_of(2, 3, 1, 0.5, -1), x.dtype if x.dtype.kind == "f" else "float32"
        )
        if x.dtype.kind != "f":
            raise UnfitError
        if y.runs[0][0] < 0:
            avoid_pole(b, x)
    if name in ("Div", "Mod") and not all(run[0].all() for run in y.runs):
        y = b.parameter(b.one_of(3, 7, -2 if x.dtype.kind != "u" else 2), x.dtype)
    operands = [x, y] if name in ("PRelu", "Pow") or b.chance(0.7) else [y, x]
    if name in ("Div", "Mod") and not all(run[0].all() for run in operands[1].runs):
        raise UnfitError
    if name in ("Max", "Min", "Sum", "Mean") and b.chance(0.3):
        operands.append(b.operand(broadcast_to(b, x), x.dtype))
    b.add(
        name,
        *operands,
        fmod=b.one_of(1, int(x.dtype.kind == "f")) if name == "Mod" else None,
    )


def select(b: Builder) -> None:
    x = b.pick("fiu")
    name = b.one_of("Less", "Greater", "Equal", "LessOrEqual", "GreaterOrEqual")
    mask = b.add(name, x, b.operand(broadcast_to(b, x), x.dtype))
    if b.chance(0.4):
        mask = b.add(
            b.one_of("And", "Or", "Xor"),
            b.add("Not", mask),
            b.operand(broadcast_to(b, x), "bool"),
        )
    b.add("Where", mask, x, b.operand(broadcast_to(b, x), x.dtype))


def cast(b: Builder) -> None:
    x = b.pick()
    dtype = np.dtype(
        b.one_of(
            *["float32"] * 4,
            "float64",
            "float16",
            "int64",
            "int32",
            "int16",
            "int8",
            "uint8",
            "bool",
        )
    )
    if x.dtype.kind == "f" and dtype.kind in "iu":
        # What an integer cannot hold has no defined result.
        values = np.concatenate([run[0].ravel() for run in x.runs])
        low, high = float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)
        if not ((values >= low) & (values <= high)).all():
            raise UnfitError
    b.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype))


def clip(b: Builder) -> None:
    x = b.pick("fi")
    low, high = b.one_of(None, 0.0, -1.0), b.one_of(None, 6.0, 1.0)
    if b.opset < 11:
        b.add("Clip", x, min=low, max=high)
    else:
        b.add(
            "Clip",
            x,
            *(None if v is None else b.parameter(v, x.dtype) for v in (low, high)),
        )


def reduce(b: Builder) -> None:
    name = b.one_of(*REDUCTIONS.split())
    x = b.pick("fi" if name in ("Sum", "Max", "Min", "L1") else "f", range(1, 7))
    if not all(run[0].size for run in x.runs):
        # ONNX Runtime's results for empty tensors have other shapes.
        raise UnfitError
    axes = {"axes": None if b.chance(0.1) else some_axes(b, x)}
    b.add_with(
        f"Reduce{name}",
        x,
        13 if name == "Sum" else 18,
        axes,
        keepdims=b.one_of(None, 0, 1),
    )


def search(b: Builder) -> None:
    x = b.pick("fi", range(1, 7))
    axis = some_axis(b, x)
    k = b.between(1, x.least(axis))
    if not all(run[0].size for run in x.runs):
        raise UnfitError
    if x.is_rounded and x.dtype.kind == "f":
        # Both shadows may leave a near tie in the same order.
        for run in x.runs:
            ordered = np.moveaxis(np.sort(run[0], axis), axis, 0)
            is_near = np.diff(ordered, axis=0) <= 1e-6 * np.abs(ordered[1:])
            if (is_near & (ordered[1:] != 0)).any():
                raise UnfitError
    if b.chance(0.6):
        last = b.one_of(None, 1) if b.opset >= 12 else None
        b.add(
            b.one_of("ArgMax", "ArgMin"),
            x,
            axis=axis,
            keepdims=b.between(0, 1),
            select_last_index=last,
        )
    elif b.opset < 10:
        b.add_many(2, "TopK", x, axis=axis, k=k)
    else:
        b.add_many(2, "TopK", x, b.parameter([k]), axis=axis, largest=b.one_of(None, 0))


def accumulate(b: Builder) -> None:
    x = b.pick("fi", range(1, 7))
    b.add(
        "CumSum",
        x,
        b.constant(some_axis(b, x)),
        exclusive=b.between(0, 1),
        reverse=b.between(0, 1),
    )


def softmax(b: Builder) -> None:
    x = b.pick("f", range(1, 7))
    b.add(b.one_of("Softmax", "Softmax", "LogSoftmax"), x, axis=some_axis(b, x))


def normalize(b: Builder) -> None:
    name = b.one_of("Layer", "Layer", "Batch", "Batch", "Instance", "RMS", "Lp", "LRN")
    x = b.pick("f", range(3 if name == "Instance" else 2, 6))
    if name in ("Layer", "RMS"):
        axis = b.one_of(-1, -1, -2)
        scale, bias = (b.operand(x.shape[axis:], x.dtype) for _ in range(2))
        b.add(
            f"{name}Normalization",
            x,
            scale,
            bias if name == "Layer" and b.chance(0.7) else None,
            axis=axis,
        )
    elif name == "Lp":
        b.add("LpNormalization", x, axis=some_axis(b, x), p=b.between(1, 2))
    elif name == "LRN":
        b.add(name, x, size=b.one_of(3, 5), alpha=0.1)
    else:
        # ONNX Runtime is inexact on a plane of one element, and may crash on none.
        if name == "Instance" and any(run[0][:1, :1].size < 2 for run in x.runs):
            raise UnfitError
        vectors = [
            b.operand([x.fixed(1)], x.dtype)
            for _ in range(2 if name == "Instance" else 3)
        ]
        if name == "Batch":
            vectors.append(b.constant(b.rng.uniform(0.5, 2, x.fixed(1)), x.dtype))
        b.add(f"{name}Normalization", x, *vectors)


def matmul(b: Builder) -> None:
    x = b.pick("ffi", range(1, 6))
    batch = broadcast_to(b, x)[:-2] if b.chance(0.4) else []
    columns = b.extent(200) if b.chance(0.3) else b.size(200)
    depth = x.shape[-1]
    scale = max(*depth, 1) ** -0.5
    if b.chance(0.15):
        b.add(
            "MatMul",
            b.operand([*batch, columns, x.shape[max(x.rank - 2, 0)]], x.dtype, scale),
            x,
        )
    else:
        b.add(
            "MatMul",
            x,
            b.operand(
                [depth] if b.chance(0.07) else [*batch, depth, columns], x.dtype, scale
            ),
        )


def gemm(b: Builder) -> None:
    x, turn_a, turn_b, columns = (
        b.pick("f", [2]),
        b.between(0, 1),
        b.between(0, 1),
        b.size(200),
    )
    depth = x.shape[1 - turn_a]
    if 0 in depth:
        # ONNX Runtime then leaves out beta.
        raise UnfitError
    weights = b.operand(
        [columns, depth] if turn_b else [depth, columns], x.dtype, max(depth) ** -0.5
    )
    bias = b.operand(
        b.one_of([columns], [], [x.shape[turn_a], 1], [1, columns]), x.dtype
    )
    factors = {name: b.one_of(None, None, 0.5) for name in ("alpha", "beta")}
    b.add(
        "Gemm",
        x,
        weights,
        bias if b.opset < 11 or b.chance(0.7) else None,
        transA=turn_a,
        transB=turn_b,
        **factors,
    )


def einsum(b: Builder) -> None:
    x = b.pick("f", range(1, 5))
    sizes: dict[str, Extent] = dict(zip("abcd", x.shape, strict=False))
    left = "".join(sizes)
    sizes |= {letter: b.extent(24) for letter in "ef"}
    right = "".join(b.random.sample(list(sizes), b.between(1, 3)))
    letters = sorted({*left, *right})
    result = "".join(b.random.sample(letters, b.between(0, min(len(letters), 4))))
    if any(0 in size for size in sizes.values()):
        raise UnfitError
    y = b.operand([sizes[letter] for letter in right], x.dtype, 0.3)
    b.add("Einsum", x, y, equation=f"{left},{right}->{result}")


def attend(b: Builder) -> None:
    heads, queries, keys, depth = (
        b.one_of(1, 3, 12),
        b.extent(200),
        b.extent(200),
        b.size(33),
    )
    k, v = (
        b.input([1, heads, depth, keys], "float32", 0.3),
        b.input([1, heads, keys, b.size()], "float32"),
    )
    scores = b.add(
        "MatMul", b.input([b.extent(3), heads, queries, depth], "float32"), k
    )
    scores = b.add("Add", scores, b.operand(broadcast_to(b, scores), "float32"))
    b.add("MatMul", b.add("Softmax", scores, axis=3), v)


def quantize(b: Builder) -> None:
    x, dtype = (
        b.pick("f", range(1, 6), lambda t: t.dtype == np.float32),
        b.one_of("int8", "uint8"),
    )
    axis = some_axis(b, x) if b.opset >= 13 and b.chance(0.4) else None
    shape = [] if axis is None else [x.fixed(axis)]
    scale = b.parameter(b.rng.uniform(0.02, 0.1, shape), "float32")
    zero = b.parameter(b.make_array(shape, dtype), dtype)
    b.add(
        "DequantizeLinear",
        b.add("QuantizeLinear", x, scale, zero, axis=axis),
        scale,
        zero,
        axis=axis,
    )


def multiply_integers(b: Builder) -> None:
    depth, columns, dtype = b.size(200), b.size(200), b.one_of("int8", "uint8")
    x = b.input(
        [*(b.extent(17) for _ in range(b.between(1, 2))), depth],
        b.one_of("uint8", dtype),
    )
    weights = b.operand([depth, columns], dtype)
    zeros = [b.operand([], x.dtype), b.operand(b.one_of([], [columns]), dtype)]
    b.add(
        "MatMulInteger",
        x,
        weights,
        *(zero if b.chance(0.7) else None for zero in zeros),
    )


def recur(b: Builder) -> None:
    x = b.pick("f", [3], lambda t: t.dtype == np.float32)
    name, gates = b.one_of(("LSTM", 4), ("GRU", 3), ("RNN", 1))
    direction, hidden = b.one_of("forward", "reverse", "bidirectional"), b.size(33)
    ways, width = 1 + (direction == "bidirectional"), x.fixed(2)
    if not x.least(0) or not x.least(1):
        raise UnfitError
    weights = [
        b.operand([ways, gates * hidden, n], x.dtype, n**-0.5) for n in (width, hidden)
    ]
    bias = b.operand([ways, 2 * gates * hidden], x.dtype) if b.chance(0.6) else None
    state = b.operand([ways, x.shape[1], hidden], x.dtype) if b.chance(0.4) else None
    reset = b.between(0, 1) if name == "GRU" else None
    b.add_many(
        b.between(1, 2),
        name,
        x,
        *weights,
        bias,
        None,
        state,
        hidden_size=hidden,
        direction=direction,
        linear_before_reset=reset,
    )


PROPOSALS = {
    unary: 14,
    binary: 16,
    select: 3,
    cast: 4,
    clip: 2,
    reduce: 7,
    search: 2,
    accumulate: 1,
    softmax: 3,
    normalize: 5,
    matmul: 8,
    gemm: 3,
    einsum: 2,
    attend: 0.4,
    quantize: 1.5,
    multiply_integers: 0.7,
    recur: 1,
}
