# Softmax, norms and reductions along and across memory.
# RUN: %python %s
from harness.graphs import Graph
from harness.kernels import check_kernels


def add_cases(graph, shape):
    x = graph.input(shape)
    graph.output(graph.node("Softmax", x), "softmax")
    graph.output(graph.node("Softmax", x, axis=0), "softmax of columns")
    scale, bias = graph.input(shape[-1:]), graph.input(shape[-1:])
    graph.output(graph.node("LayerNormalization", x, scale, bias), "norm")
    squares = graph.node("Mul", x, x)
    for axes in ([0], [1], [0, 1]):
        for name, operand in (("ReduceMax", x), ("ReduceSum", squares)):
            reduced = graph.node(name, operand, graph.constant(axes))
            graph.output(reduced, f"{name} {axes}")


graph = Graph()
for shape in ([5, 3], [70, 147], [37, 2], [16, 80]):
    add_cases(graph, shape)
check_kernels(graph)

graph = Graph()
add_cases(graph, ["m", "n"])
check_kernels(graph, [{"m": 1, "n": 2}, {"m": 9, "n": 64}, {"m": 130, "n": 301}])

graph = Graph()
add_cases(graph, ["m", 21])
check_kernels(graph, [{"m": m} for m in (1, 16, 47)])
