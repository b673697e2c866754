"""NaN and infinity reach only the results that they have a part in."""

# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

graph, feeds, rng = Graph(), {}, np.random.default_rng(0)


def spoiled(shape):
    array = rng.normal(0, 1, shape).astype("float32")
    array.flat[[0, array.size // 3, -2]] = np.inf, np.nan, -np.inf
    feeds[name := graph.input(shape)] = array
    return name


x = spoiled([2, 4, 5, 6])
for kernel, strides, dilations in [
    ([3, 3], [2, 2], [1, 1]),
    ([1, 2], [2, 3], [1, 1]),
    ([5, 4], [3, 2], [1, 1]),
    ([2, 3], [1, 1], [3, 2]),
    ([3, 3], [2, 2], [3, 1]),
]:
    window = {"strides": strides, "dilations": dilations}
    y = graph.node("ConvTranspose", x, graph.weight([4, 3, *kernel]), group=2, **window)
    graph.output(y, f"ConvTranspose {kernel} {window}")

# The bounds that are left out are the largest finite numbers.
zero = graph.constant(0, "float32")
graph.output(graph.node("Clip", x, zero), "Clip below")
graph.output(graph.node("Clip", x, "", zero), "Clip above")
# They do not cut a half that is computed as a float.
feeds[half := graph.input([1], "float16")] = np.float16([1000])
y = graph.node("Clip", graph.node("Mul", half, half), graph.constant(0, "float16"))
graph.output(graph.node("Sqrt", y), "Clip of halves")
feeds[half := graph.input([2], "float16")] = np.float16([np.inf, -np.inf])
graph.output(graph.node("Clip", half), "Clip of infinite halves")

# Which axes keep their size is known only at run time.
feeds[scales := graph.input([4])] = np.float32([1, 1, 2, 2])
y = graph.node("Resize", spoiled([3, 4, 1, 1]), "", scales, mode="linear")
graph.output(y, "Resize")

# Zero points must not cancel an infinity, nor a sum overflow before its scale.
x = spoiled([7, 40])
feeds[x][4, 5] = -3.4e38
weights = graph.constant(rng.integers(0, 256, [40, 19]), "uint8")
for zeros in 25, rng.integers(0, 256, 19):
    scales = graph.constant(np.full(np.shape(zeros), 1e-3), "float32")
    w = graph.node("DequantizeLinear", weights, scales, graph.constant(zeros, "uint8"))
    graph.output(graph.node("MatMul", x, w), "MatMul")
check(graph.model(), Options(feeds=feeds))
