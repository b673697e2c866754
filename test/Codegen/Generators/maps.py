# Elementwise ops with tails, broadcasts, transposes, lookups and narrow types.
# RUN: %python %s
from harness.graphs import Graph
from harness.kernels import check_kernels


def add_cases(graph, m, n):
    x = graph.input([m, n])
    scaled = graph.node("Mul", x, graph.input([m, 1]))
    graph.output(graph.node("Add", scaled, graph.input([n])), "broadcast")
    graph.output(graph.node("Mul", x, graph.node("Sigmoid", x)), "shared")
    turned = graph.node("Transpose", x)
    graph.output(graph.node("Sub", turned, graph.input([n, m])), "transposed")
    cube = graph.node("Transpose", graph.input([m, 3, n]), perm=[2, 1, 0])
    graph.output(cube, "reversed")
    less = graph.node("Less", x, scaled)
    graph.output(less, "bools")
    graph.output(graph.node("Where", graph.input([m, n], "bool"), x, scaled), "where")
    small = graph.input([m, n], "int8")
    graph.output(graph.node("Transpose", graph.node("Mul", small, small)), "bytes")
    indices = graph.input([m], "int64")
    graph.output(graph.node("Gather", graph.input([9, n]), indices), "rows")
    graph.output(graph.node("Gather", graph.input([n, 9]), indices, axis=1), "columns")
    padded = graph.node("Pad", scaled, graph.constant([1, 2, 1, 2]))
    graph.output(graph.node("Concat", padded, padded, axis=1), "placed")


graph = Graph()
for m, n in ((3, 5), (131, 530)):
    add_cases(graph, m, n)
check_kernels(graph)

graph = Graph()
add_cases(graph, "m", "n")
check_kernels(graph, [{"m": 1, "n": 1}, {"m": 32, "n": 16}, {"m": 77, "n": 1030}])
