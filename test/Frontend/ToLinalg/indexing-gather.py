# RUN: %python %s

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
ranges = {}


def indices(shape, dtype="int64"):
    name = graph.input(shape, dtype)
    ranges[name] = (-3, 2)
    return name


x = graph.input([3, "n", 4])
for axis in (0, 1, -1):
    for shape in ([], [2, "m"]):
        y = graph.node("Gather", x, indices(shape, "int32"), axis=axis)
        graph.output(y, f"Gather {axis} {shape}")
    graph.output(graph.node("Gather", x, graph.constant(-1), axis=axis), "last")
    y = graph.node("GatherElements", x, indices([2, 3, 2]), axis=axis)
    graph.output(y, f"GatherElements {axis}")
graph.output(graph.node("GatherND", x, indices(["m", 2])), "GatherND")
graph.output(graph.node("GatherND", x, indices([3, 5, 2]), batch_dims=1), "batched")
dims = [{"n": 3, "m": 0}, {"n": 7, "m": 19}]
check(graph.model(), Options(dims=dims, ranges=ranges))
