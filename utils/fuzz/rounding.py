"""How far rounding may move each element.

A value has shadows, to which each node adds noise of the size of its own rounding
errors. Later nodes run on the shadows too, and so magnify or damp that noise as they
would the errors. An element's bound is a multiple of its distance from its shadows.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from fuzz.reference import Feeds, NoReferenceError, Reference, widen
from harness.compare import typical_magnitude
from harness.values import Array

# A value, and then its shadows. An exact value has none.
Shadowed = list[Array]

MOST_ELEMENTS = 1 << 21
SHADOWS = 6
# The noise, as a part of the magnitude that a result is rounded at.
UNIT, HALF_UNIT = 1e-6, 4e-4
# A bound is so many times the distance of the farthest shadow.
MARGIN = 10


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


EXACT = names("""Abs ArgMax ArgMin Cast Ceil Clip Compress Concat DepthToSpace Equal
Expand Flatten Floor Gather GatherElements GatherND GlobalMaxPool Greater GreaterOrEqual
Identity Less LessOrEqual Max MaxPool Min Neg NonZero Pad ReduceMax ReduceMin Relu Reshape
Round Shape Sign Slice SpaceToDepth Split Squeeze ThresholdedRelu Tile TopK Transpose
Trilu Unsqueeze Where""")
# These round at the magnitude of the result.
RELATIVE = names("""Add Asinh Atan DequantizeLinear Div LeakyRelu Mul Pow PRelu Reciprocal
Shrink Softsign Sqrt Sub""")
# These round at the sum of their terms' magnitudes.
SUMS = names("""AveragePool Conv ConvTranspose ConvTransposeWithDynamicPads CumSum Einsum
FusedMatMul Gemm GlobalAveragePool MatMul Mean ReduceL1 ReduceMean ReduceSum ReduceSumSquare Sum""")
# These do not round whole numbers, while the sums fit.
WHOLE = names("Add Conv ConvTranspose CumSum Einsum MatMul Mul ReduceSum Sub Sum")
# ONNX Runtime's formulas for these add to 1, and so round at that magnitude.
BESIDE_ONE = names("""BiasGelu Celu Elu FastGelu FusedConv FusedGemm Gelu GRU HardSigmoid
HardSwish LogSoftmax LSTM Mish QuickGelu ReduceLogSumExp RNN Selu Sigmoid Softplus""")
# ONNX Runtime's results for these end with the normal numbers.
UNDERFLOWING = names("Exp Softmax")
# These may store halves, or pass them on as floats. So may com.microsoft's.
STORING = names("Cast Concat ScatterElements")


@cache
def get_noise() -> Array:
    """Of either sign, and never near zero."""
    noise = np.random.default_rng(0).uniform(-1, 1, 2 * MOST_ELEMENTS)
    return np.asarray(noise + np.copysign(0.5, noise), np.float32)


def get_shadow(arrays: Shadowed, index: int) -> Array:
    return arrays[1 + index % (len(arrays) - 1)] if arrays[1:] else arrays[0]


def get_magnitudes(array: Array) -> Array:
    return np.where(np.isfinite(array), np.abs(array), 0)


def get_typical(array: Array) -> float:
    return typical_magnitude(array.ravel()[:: array.size // 2000 | 1])


def shake(rng: np.random.Generator, arrays: Shadowed, amount: Array) -> Shadowed:
    value, shadows = arrays[0], []
    for index in range(SHADOWS):
        # The second mirrors the first, so that one of them breaks any tie.
        if index != 1:
            start = rng.integers(MOST_ELEMENTS)
            noise = get_noise()[start : start + value.size].reshape(value.shape)
        step = (-noise if index == 1 else noise) * amount
        shadows.append(np.asarray(get_shadow(arrays, index) + step, value.dtype))
    return [value, *shadows]


def get_spread(arrays: Shadowed) -> Array:
    """How far the shadows are from each element. NaN if only some are finite."""
    value = arrays[0]
    spread, is_finite = np.zeros_like(value), np.isfinite(value)
    for shadow in arrays[1:]:
        np.maximum(spread, np.abs(shadow - value), out=spread)
    if not is_finite.all():
        odd = value[~is_finite]
        agree = all(np.array_equal(a[~is_finite], odd, equal_nan=True) for a in arrays)
        spread[~is_finite] = 0 if agree else np.nan
    return spread


def is_stable(arrays: Shadowed) -> bool:
    """Whether no element hangs on rounding, and most have tight bounds."""
    value = arrays[0]
    if value.dtype.kind != "f":
        # ONNX Runtime adds some integers as doubles, and saturates.
        fits = value.itemsize <= 2 or (np.abs(value.astype(float)) < 2**30).all()
        return bool(fits) and all(np.array_equal(a, value) for a in arrays[1:])
    if not arrays[1:] or not value.size:
        return True
    least = max(get_typical(value), float(np.finfo(value.dtype).tiny))
    parts = get_spread(arrays) / (get_magnitudes(value) + least)
    return bool(parts.max() <= 0.05 and parts.mean() <= 2e-3)


def is_whole(arrays: Shadowed) -> bool:
    return not arrays[1:] and np.array_equal(arrays[0], np.round(arrays[0]))


def sum_magnitudes(reference: Reference, feeds: Feeds) -> Array:
    sizes = {
        n: get_magnitudes(x) if x.dtype.kind == "f" else x for n, x in feeds.items()
    }
    if reference.name == "Conv" and max(reference.attributes.get("strides", [1])) == 1:
        # Winograd's form mixes a filter's taps, so none counts as smaller than most.
        w = sizes[reference.node.input[1]]
        squares = np.square(w, dtype=float).mean(tuple(range(1, w.ndim)), keepdims=True)
        sizes[reference.node.input[1]] = np.maximum(w, np.sqrt(squares), dtype=w.dtype)
    sums = reference.run(sizes)[0]
    if not np.isfinite(sums).all():
        # Whether a sum overflows depends on the order of its terms.
        raise NoReferenceError
    return sums


def estimate_noise(
    reference: Reference, operands: Mapping[str, Shadowed], result: Array
) -> Array | None:
    """The size of the node's own error in each element, unless it has none."""
    name, feeds = reference.name, {n: arrays[0] for n, arrays in operands.items()}
    if name in EXACT:
        return None
    info, magnitudes = np.finfo(result.dtype), get_magnitudes(result)
    unit = UNIT
    if name in SUMS:
        magnitudes = sum_magnitudes(reference, feeds)
    elif name in BESIDE_ONE:
        magnitudes = magnitudes + 1
    elif name in UNDERFLOWING:
        magnitudes = magnitudes + info.tiny / unit
    elif name not in RELATIVE:
        # Shaken operands stand for most of the rounding inside it.
        magnitudes = magnitudes + min(get_typical(result), 1)
    is_counting = name in WHOLE and all(map(is_whole, operands.values()))
    if is_counting and magnitudes.max(initial=0) < 2**24:
        return None
    least = 4 * info.smallest_subnormal
    return np.where(magnitudes == 0, 0, np.maximum(magnitudes * unit, least))


def round_to_halves(rng: np.random.Generator, arrays: Shadowed) -> Shadowed:
    """The shadows allow for a rounding that may or may not take place."""
    value = arrays[0]
    rounded = widen(value.astype(np.float16))
    if not arrays[1:] and np.array_equal(rounded, value, equal_nan=True):
        return arrays
    if (np.isinf(rounded) != np.isinf(value)).any():
        raise NoReferenceError
    least = float(np.finfo(np.float16).smallest_subnormal)
    amount = np.maximum(get_magnitudes(value) * HALF_UNIT, least) * (value != 0)
    return shake(rng, arrays, amount)


def evaluate(
    reference: Reference, operands: Mapping[str, Shadowed], rng: np.random.Generator
) -> list[Shadowed]:
    """Each of the node's results, with its shadows."""
    name = reference.name
    operands = {n: list(map(widen, arrays)) for n, arrays in operands.items()}
    feeds: Feeds = {n: arrays[0] for n, arrays in operands.items()}
    if reference.is_open(feeds):
        raise NoReferenceError
    results = [[value] for value in reference.run(feeds)]
    if any(r[0].size > MOST_ELEMENTS or r[0].ndim > 6 for r in results):
        raise NoReferenceError

    stores_halves = reference.has_halves and (name in STORING or reference.node.domain)
    shaken = dict(operands)
    for place, n in enumerate(reference.node.input):
        if n not in feeds or feeds[n].dtype.kind != "f":
            continue
        if stores_halves:
            shaken[n] = round_to_halves(rng, shaken[n])
        # The scales of a Resize give sizes.
        is_data = place == 0 or name not in ("Resize", "Upsample")
        if is_data and name not in EXACT | RELATIVE | SUMS:
            shaken[n] = shake(rng, shaken[n], get_magnitudes(feeds[n]) * UNIT)
    for index in range(SHADOWS if any(a[1:] for a in shaken.values()) else 0):
        shadows = reference.run({n: get_shadow(a, index) for n, a in shaken.items()})
        for arrays, shadow in zip(results, shadows, strict=True):
            if shadow.shape != arrays[0].shape:
                raise NoReferenceError
            arrays.append(shadow)

    for index, arrays in enumerate(results):
        if arrays[0].dtype.kind == "f":
            if (amount := estimate_noise(reference, operands, arrays[0])) is not None:
                results[index] = shake(rng, arrays, amount)
            if stores_halves and reference.gives_halves[index] and name != "Concat":
                results[index] = round_to_halves(rng, results[index])
    if not all(map(is_stable, results)):
        raise NoReferenceError
    return [r if r[0].dtype.kind == "f" else r[:1] for r in results]


def get_limits(arrays: Sequence[Array], dtype: np.dtype[np.generic]) -> list[Array]:
    """The least and the greatest right value of each element, in an output's type."""
    value = arrays[0]
    if not arrays[1:]:
        return [value.astype(dtype)] * 2
    bound = MARGIN * get_spread(list(arrays)).astype(float)
    return [np.asarray(value + sign * bound).astype(dtype) for sign in (-1, 1)]
