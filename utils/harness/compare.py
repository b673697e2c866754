"""Whether two results agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from harness.values import Array, Value

# How far a whole model's output may be from the reference, as a part of its norm.
NORM_TOLERANCE = 1e-3

DEFAULT_RTOL = {"float64": 1e-7, "complex128": 1e-7, "float16": 4e-3, "bfloat16": 3e-2}


@dataclass(frozen=True)
class Tolerance:
    """Floats agree if |actual - expected| <= atol + rtol * |expected|.

    rtol defaults to 1e-4, or to what suits the type's precision. atol defaults
    to rtol times the tensor's typical magnitude, which allows for sums that
    cancel. Integers, booleans and strings must be equal.
    """

    rtol: float | None = None
    atol: float | None = None

    def close(self, actual: Array, expected: Array) -> Array:
        name = expected.dtype.name
        if "float" not in name and "complex" not in name:
            return np.asarray(actual == expected)
        rtol = DEFAULT_RTOL.get(name, 1e-4) if self.rtol is None else self.rtol
        wide = np.complex128 if "complex" in name else np.float64
        actual, expected = actual.astype(wide), expected.astype(wide)
        atol = rtol * typical_magnitude(expected) if self.atol is None else self.atol
        return np.asarray(np.isclose(actual, expected, rtol, atol, equal_nan=True))


class SameBits(Tolerance):
    """Tells the two zeros apart, and one NaN from another."""

    def close(self, actual: Array, expected: Array) -> Array:
        if expected.dtype == object:
            return super().close(actual, expected)
        bits = np.dtype((np.void, expected.itemsize))
        return np.asarray(actual.view(bits) == expected.view(bits))


def typical_magnitude(array: Array) -> float:
    """A median, so that a few huge elements do not excuse errors in the rest."""
    magnitudes = np.abs(array[np.isfinite(array) & (array != 0)])
    return float(np.median(magnitudes)) if magnitudes.size else 0.0


def decode_keys(entries: dict[Any, Any]) -> dict[Any, Array]:
    """onnx reads a map's strings as bytes, and ONNX Runtime its floats as doubles."""
    return {
        key.decode() if isinstance(key, bytes) else key: np.asarray(
            value, np.float32 if isinstance(value, float) else None
        )
        for key, value in entries.items()
    }


def describe(value: Value) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype.name}{list(value.shape)}"
    if isinstance(value, list):
        return f"a sequence of {len(value)}"
    if isinstance(value, dict):
        return f"a map of {sorted(decode_keys(value))}"
    return "an empty optional"


def difference(actual: Value, expected: Value, tolerance: Tolerance) -> str | None:
    """Says how two values differ, if they do."""
    if describe(actual) != describe(expected):
        return f"is {describe(actual)}, expected {describe(expected)}"
    if isinstance(actual, np.ndarray) and isinstance(expected, np.ndarray):
        wrong = ~tolerance.close(actual, expected)
        if not wrong.any():
            return None
        at = np.unravel_index(np.argmax(wrong), wrong.shape)
        return (
            f"differs in {wrong.sum()} of {wrong.size} elements, first at "
            f"{list(map(int, at))}: {actual[at]}, expected {expected[at]}"
        )
    parts: list[tuple[object, Value, Value]] = []
    if isinstance(actual, list) and isinstance(expected, list):
        parts = [(index, actual[index], part) for index, part in enumerate(expected)]
    if isinstance(actual, dict) and isinstance(expected, dict):
        entries = decode_keys(actual)
        parts = [(key, entries[key], x) for key, x in decode_keys(expected).items()]
    for key, actual_part, expected_part in parts:
        if found := difference(actual_part, expected_part, tolerance):
            return f"at {key!r} {found}"
    return None


def differences(
    graph: onnx.GraphProto,
    actual: Sequence[Value],
    expected: Sequence[Value],
    tolerance: Tolerance,
) -> list[str]:
    """One line for each of the graph's outputs that differs."""
    return [
        f'output "{output.name}" {found}'
        for output, one, other in zip(graph.output, actual, expected, strict=True)
        if (found := difference(one, other, tolerance))
    ]


def as_array(value: Value) -> Array:
    """A sequence of tensors or of maps becomes one array."""
    if isinstance(value, list):
        return np.concatenate([[], *(as_array(part).ravel() for part in value)])
    if isinstance(value, dict):
        return np.array([value[key] for key in sorted(value)])
    return np.asarray(value)


def norm_error(actual: Sequence[Value], expected: Sequence[Value]) -> float:
    """The largest error of any output, as a part of its norm; never NaN."""
    worst = 0.0
    for one, other in zip(actual, expected, strict=True):
        found, reference = as_array(one), as_array(other)
        if describe(one) != describe(other) or found.shape != reference.shape:
            return math.inf
        if reference.dtype == object:
            worst = worst if (found == reference).all() else math.inf
            continue
        reference = reference.astype(np.float64)
        # Not np.linalg.norm, whose BLAS threads would spin on into a timing.
        error = math.sqrt(np.square(found.astype(np.float64) - reference).sum())
        norm = math.sqrt(np.square(reference).sum())
        if not math.isfinite(error) or (error and not norm):
            return math.inf
        worst = max(worst, error / norm if error else 0.0)
    return worst
