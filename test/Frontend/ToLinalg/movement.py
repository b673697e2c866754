# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
feeds = {}


def known(values):
    return graph.constant(values, "int64")


def late(values):
    name = graph.input([len(values)], "int64")
    feeds[name] = np.int64(values)
    return name


x = graph.input([4, "n", 6])
for integers in (known, late):
    for shape in ([2, 2, -1, 3], [0, -1], [-1], [1, 4, 1, -1, 2, 3, 1], [3, -1, 8]):
        graph.output(graph.node("Reshape", x, integers(shape)), f"Reshape {shape}")
    for bounds in (
        ([1, -3], [9, 100], [0, 1], [2, 1]),
        ([-1], [-(2**63)], [1], [-2]),
        ([3], [1], [2], [1]),
    ):
        graph.output(graph.node("Slice", x, *map(integers, bounds)), f"Slice {bounds}")
    for mode in ("constant", "edge", "reflect", "wrap"):
        y = graph.node("Pad", x, integers([1, 0, 2, 3, 0, 1]), mode=mode)
        graph.output(y, f"Pad {mode}")
    y = graph.node("Pad", x, integers([-1, 2, 0, -2]), graph.input([]), known([0, 2]))
    graph.output(y, "crop")
    y = graph.node("Pad", x, integers([-5, 3]), graph.input([]), known([0]))
    graph.output(y, "crop into the padding")
    graph.output(graph.node("Expand", x, integers([2, 1, 5, 1])), "Expand")
    graph.output(graph.node("Unsqueeze", x, integers([-1, 1])), "Unsqueeze")
    for y in graph.node_with_results(3, "Split", x, integers([1, 0, 5]), axis=2):
        graph.output(y, "Split")

graph.output(graph.node("Reshape", graph.input([]), known([1, 1])), "from a scalar")
graph.output(graph.node("Squeeze", graph.input([1, 1])), "to a scalar")
graph.output(graph.node("Transpose", x, perm=[2, 0, 1]), "Transpose")
graph.output(graph.node("Transpose", graph.input([1, 5, 1], "bool")), "unit axes")
parts = x, graph.input([4, 0, 6]), graph.weight([4, 2, 6]), x
graph.output(graph.node("Concat", *parts, axis=1), "Concat")
check(graph.model(), Options(dims=[{"n": 1}, {"n": 5}], feeds=feeds))
