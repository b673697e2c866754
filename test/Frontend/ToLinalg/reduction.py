# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
x = graph.input([3, "n", 5])
for op in ["L1", "L2", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]:
    for axes, keep in (([0, -1], 0), ([1], 1)):
        y = graph.node(f"Reduce{op}", x, graph.constant(axes), keepdims=keep)
        graph.output(y, f"{op} {axes}")
graph.output(graph.node("ReduceSum", x, noop_with_empty_axes=1), "no axes")
for op in "ReduceSum", "ReduceMean":
    graph.output(graph.node(op, graph.input([2, 0]), graph.constant([1])), "empty")
for op in ("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"):
    graph.output(graph.node(op, x), op)

# Small integers have ties.
ties = graph.input([4, "n"], "int32")
for op in ("ArgMax", "ArgMin"):
    for last in (0, 1):
        graph.output(graph.node(op, ties, axis=1, select_last_index=last), op)
graph.output(graph.node("ReduceMean", ties, graph.constant([1])), "integers")

axes = graph.input([2], "int64")
graph.output(graph.node("ReduceMax", x, axes, keepdims=0), "run-time axes")
options = Options(dims=[{"n": 1}, {"n": 21}], feeds={axes: np.int64([-1, 0])})
check(graph.model(), options)
