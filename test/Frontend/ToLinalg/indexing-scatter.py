# RUN: %python %s

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
ranges = {}


def indices(shape):
    name = graph.input(shape, "int64")
    ranges[name] = (-3, 2)
    return name


for dtype in ("float32", "int32"):
    x = graph.input([3, "n", 4], dtype)
    for reduction in ("none", "add", "mul", "max", "min"):
        updates = graph.input([2, "m", 3], dtype)
        y = graph.node(
            "ScatterElements",
            x,
            indices([2, "m", 3]),
            updates,
            axis=1,
            reduction=reduction,
        )
        graph.output(y, f"ScatterElements {reduction} {dtype}")
        updates = graph.input(["m", 4], dtype)
        y = graph.node("ScatterND", x, indices(["m", 2]), updates, reduction=reduction)
        graph.output(y, f"ScatterND {reduction} {dtype}")

# Each but the last may overwrite its data, unless that is needed later.
y = graph.node("Neg", graph.input([3, 4]))
for step in range(4):
    y = graph.node("ScatterND", y, indices([2]), graph.input([]))
    if step % 2:
        graph.output(graph.node("Reshape", y, graph.constant([-1])), f"step {step}")

dims = [{"n": 3, "m": 0}, {"n": 7, "m": 19}]
check(graph.model(), Options(dims=dims, ranges=ranges))
