# Matrix products: partial tiles and panels, blocked sums, packing at run time.
# RUN: %python %s
from harness.graphs import Graph
from harness.kernels import check_kernels

graph = Graph()
for m, k, n in [(1, 70, 200), (7, 3, 17), (49, 33, 80), (13, 2100, 70), (200, 16, 5)]:
    x = graph.input([m, k])
    product = graph.node("MatMul", x, graph.weight([k, n]))
    graph.output(graph.node("Add", product, graph.weight([n])), f"packed {m}x{k}x{n}")
for m, k, n in [(9, 20, 37), (30, 1100, 16)]:
    x = graph.input([m, k])
    graph.output(graph.node("MatMul", x, graph.input([k, n])), f"{m}x{k}x{n}")
    transposed = graph.node("Gemm", x, graph.input([n, k]), transB=1)
    graph.output(graph.node("Erf", transposed), f"transposed {m}x{k}x{n}")
for right in (graph.input([3, 8, 21]), graph.weight([3, 8, 21])):
    graph.output(graph.node("MatMul", graph.input([2, 1, 5, 8]), right), "batched")
wide = graph.node("MatMul", graph.input([20, 600]), graph.weight([600, 700]))
graph.output(graph.node("Tanh", graph.node("Div", wide, graph.constant(30, "f"))))
check_kernels(graph)

graph = Graph()
x = graph.input(["m", 40])
graph.output(graph.node("Relu", graph.node("MatMul", x, graph.weight([40, 70]))))
y = graph.input(["m", "k"])
graph.output(graph.node("MatMul", y, graph.input(["k", "n"])))
graph.output(graph.node("Gemm", y, graph.input(["n", "k"]), transB=1))
doubles = graph.input(["m", 40], "float64")
graph.output(
    graph.node("MatMul", doubles, graph.weight([40, 70], "float64")), "doubles"
)
doubles = graph.input(["m", "k"], "float64"), graph.input(["n", "k"], "float64")
graph.output(graph.node("Gemm", *doubles, transB=1), "doubles from inputs")
sizes = [(1, 1, 1), (5, 17, 33), (200, 2100, 40), (0, 3, 4), (3, 4, 0), (3, 0, 4)]
# Each number of rows that a last tile can have.
sizes += [(m, 1100, 35) for m in range(2, 16)]
check_kernels(graph, [{"m": m, "k": k, "n": n} for m, k, n in sizes])
