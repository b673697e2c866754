# RUN: %python %s
# Every numerical test rests on these comparisons, so they must see a fault.

import math

import numpy as np

from harness.compare import Tolerance, difference, norm_error


def differs(actual, expected, dtype="float32", **tolerance):
    arrays = np.array(actual, dtype), np.array(expected, dtype)
    return difference(*arrays, Tolerance(**tolerance))


nan, inf = math.nan, math.inf

assert not differs([1, nan, inf, -inf], [1.00005, nan, inf, -inf])
assert not differs([], [])
assert "1 of 2 elements, first at [1]" in differs([1, 2], [1, 2.001])
assert differs(1, 1.001)
assert differs([nan], [1]) and differs([1], [nan]) and differs([inf], [-inf])
assert differs([1e30], [inf])
assert differs([1e-9], [0])
assert differs([1], [1.1], "float16")
assert differs([1], [1.00001], "float64")

# A sum that cancels is judged by its neighbours, but one huge value excuses nothing.
assert not differs([1e-6, 1, 1], [0, 1, 1])
assert differs([1e-6, 1, 1], [0, 1, 1], rtol=1e-3, atol=1e-7)
assert differs([1e30, 1, 2], [1e30, 1, 1])

assert differs([2**60], [2**60 + 1], "int64", rtol=1)
assert differs([True], [False], "bool")
assert differs(["a"], ["b"], object)
assert "float32[1, 1], expected float32[1]" in differs([[1]], [1])

one = np.ones(4, "float32")
assert "is float64[4]" in difference(one.astype("float64"), one, Tolerance())
assert "at 1 differs" in difference([one, one], [one, 2 * one], Tolerance())
assert difference([one], [one, one], Tolerance())
assert difference(None, one, Tolerance())

assert norm_error([one], [one]) == 0
assert norm_error([one, 3 * one], [one, 2 * one]) == 0.5
assert norm_error([one * nan], [one]) == inf
assert norm_error([one], [0 * one]) == inf
assert norm_error([one[:1]], [one]) == inf
