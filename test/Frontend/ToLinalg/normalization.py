# RUN: %python %s

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
x = graph.input([3, "n", 20])
for op in ("Softmax", "LogSoftmax"):
    for axis in (0, 1, -1):
        graph.output(graph.node(op, x, axis=axis), f"{op} {axis}")
large = graph.node("Mul", x, graph.constant(1000, "float32"))
graph.output(graph.node("Softmax", large), "large")

for y in graph.node_with_results(
    3, "LayerNormalization", x, graph.weight([20]), graph.weight([20])
):
    graph.output(y, "LayerNormalization")
y = graph.node("LayerNormalization", x, graph.input(["n", 20]), axis=1)
graph.output(y, "two axes")

for shape in ([4, 3], [2, 3, "n", 5]):
    parameters = [graph.weight([3], bounds=(0.5, 2)) for _ in range(4)]
    x = graph.input(shape)
    graph.output(graph.node("BatchNormalization", x, *parameters), f"{shape}")
# ONNX Runtime would update constant statistics in place.
parameters[2:] = [graph.node("Abs", graph.input([3])) for _ in range(2)]
for y in graph.node_with_results(
    3, "BatchNormalization", x, *parameters, training_mode=1
):
    graph.output(y, "training")
check(graph.model(), Options(dims=[{"n": 1}, {"n": 19}]))
