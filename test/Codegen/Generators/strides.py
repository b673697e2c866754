# Elements that lie a few apart are picked from whole vectors, and none past the last.
# RUN: %python %s
from harness.graphs import Graph
from harness.kernels import check_kernels

graph = Graph()
for dtype in "float32", "int8", "int64":
    x = graph.input([2, "n"], dtype)
    for step in 2, 3, 4, 5:
        lists = (graph.constant([n]) for n in (1, 9999, 1, step))
        graph.output(
            graph.node("Abs", graph.node("Slice", x, *lists)), f"{dtype} by {step}"
        )
check_kernels(graph, [{"n": n} for n in (2, 32, 62, 200)])
