# RUN: %python %s

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
for shape in (["n", "n"], [2, 3, "n", "n"], [0, 2, 2]):
    graph.output(graph.node("Det", graph.input(shape)), str(shape))
for matrix in ([[0, 1], [2, 0]], [[0, 1], [0, 2]], [[1, 2, 3], [2, 4, 6], [1, 1, 1]]):
    graph.output(graph.node("Det", graph.constant(matrix, "float32")), str(matrix))
check(graph.model(), Options(dims=[{"n": n} for n in (0, 1, 12)], reference="onnx"))
