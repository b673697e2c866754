"""A small panel whose elements are all equal is still stored whole."""

# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph
from harness.kernels import runnable_cpus

graph = Graph()
x = graph.input([9, 3])
for columns, value in (4, 1), (8, 2), (16, 3), (5, 0):
    weights = graph.constant(np.full([3, columns], value), "float32")
    graph.output(graph.node("MatMul", x, weights), f"{columns} columns")
check(graph.model(), Options(flags=[[f"--cpu={cpu}"] for cpu in runnable_cpus()]))
