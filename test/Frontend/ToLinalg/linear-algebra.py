# RUN: %python %s

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
for a, b in [
    ([7], [7]),
    ([7], [2, 7, 3]),
    ([2, 3, 7], [7]),
    ([2, 1, 3, 7], [4, 7, 5]),
    (["n", 3, "k"], ["m", "k", 2]),
    ([3, 0], [0, 2]),
    ([0, 3], [3, 2]),
]:
    graph.output(graph.node("MatMul", graph.input(a), graph.input(b)), f"{a}@{b}")
for dtype in ("int32", "float64", "float16"):
    a, b = graph.input([3, 4], dtype), graph.input([4, 5], dtype)
    graph.output(graph.node("MatMul", a, b), dtype)

for c in ([], [5], [3, 1], [3, 5]):
    operands = graph.input(["k", 3]), graph.input([5, "k"]), graph.input(c)
    y = graph.node("Gemm", *operands, transA=1, transB=1, alpha=0.5, beta=-2.0)
    graph.output(y, f"Gemm {c}")
graph.output(graph.node("Gemm", graph.input(["n", 4]), graph.weight([4, 6])), "no C")

dims = [{"n": 2, "m": 2, "k": 9}, {"n": 1, "m": 3, "k": 1}, {"n": 3, "m": 1, "k": 20}]
check(graph.model(), Options(dims=dims))
