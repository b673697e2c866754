# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph(opset=26)
x, axis = graph.input([2, "n", 3]), graph.input([], "int32")
for op in ("CumSum", "CumProd"):
    for exclusive, reverse in ((0, 0), (0, 1), (1, 0), (1, 1)):
        for along in (axis, graph.constant(-1)):
            y = graph.node(op, x, along, exclusive=exclusive, reverse=reverse)
            graph.output(y, f"{op} {exclusive} {reverse} {along}")
for value in (0, -2):
    feeds = {axis: np.array(value, "int32")}
    check(graph.model(), Options(dims=[{"n": 0}, {"n": 1}, {"n": 9}], feeds=feeds))
