"""Random elements: plain ones, and those that kernels get wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.values import Array

# Floats are normal, but for the traits that their graph has.
TRAITS = ("zeros", "outliers", "nan", "whole")
OUTLIERS = (300, -1e4, 6e4, 1e8, -1e15, 1e30, -3.4e38)


def choose_patch(rng: np.random.Generator, shape: Sequence[int]) -> tuple[slice, ...]:
    """Often through all channels, as a hole in an image is."""
    patch = []
    for axis, size in enumerate(shape):
        start, last = sorted(rng.integers(0, size, 2))
        is_whole = rng.random() < (0.7 if axis == 1 and len(shape) > 2 else 0.2)
        patch.append(slice(None) if is_whole else slice(start, last + 1))
    return tuple(patch)


def sprinkle(rng: np.random.Generator, array: Array, values: Sequence[float]) -> None:
    count = min(int(rng.integers(1, 4)), 1 + array.size // 50)
    array.flat[rng.integers(0, array.size, count)] = rng.choice(values, count)


def draw_floats(
    rng: np.random.Generator,
    shape: Sequence[int],
    dtype: np.dtype[Any],
    scale: float,
    traits: Sequence[str],
) -> Array:
    array, most = np.asarray(rng.normal(0, scale, shape)), float(np.finfo(dtype).max)
    if not array.size:
        return array.astype(dtype)
    if "whole" in traits:
        array = np.asarray(np.round(array / scale * 2))
    if "large" in traits:
        # Their squares or their sums are past the range of float16.
        array = np.asarray(np.clip(array * rng.choice([300, 2e4]), -most, most))
    if "zeros" in traits:
        for _ in range(rng.integers(1, 4) if array.size > 4 else 0):
            array[choose_patch(rng, shape)] = 0
    if "outliers" in traits:
        sprinkle(rng, array, [rng.choice([x for x in OUTLIERS if abs(x) < most])])
    if "nan" in traits:
        sprinkle(rng, array, [np.nan, np.nan, np.inf, -np.inf])
    return array.astype(dtype)
