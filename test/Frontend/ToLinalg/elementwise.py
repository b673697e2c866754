# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph, element_type

graph = Graph()

# Each of the dynamic extents may be 1, and then repeats.
for a, b in [
    (["n", 3], ["m", 3]),
    ([2, 1, "n"], ["m", 1]),
    (["n"], [5]),
    ([], []),
    ([0, 3], [1, 3]),
]:
    graph.output(graph.node("Sub", graph.input(a), graph.input(b)), f"{a}-{b}")

x = graph.input([3, 37])
for op in [
    "Abs",
    "Ceil",
    "Celu",
    "Elu",
    "Erf",
    "Exp",
    "Floor",
    "HardSigmoid",
    "HardSwish",
    "LeakyRelu",
]:
    graph.output(graph.node(op, x), op)
for op in [
    "Mish",
    "Round",
    "Selu",
    "Shrink",
    "Sigmoid",
    "Sign",
    "Softplus",
    "Softsign",
    "Tanh",
    "Gelu",
]:
    graph.output(graph.node(op, x), op)
graph.output(graph.node("Clip", x, "", graph.input([])), "Clip")
graph.output(graph.node("Mean", x, graph.input([37]), x), "Mean")
for power in (-1, 0.5, 1, 2, 3, 4, 1.7):
    graph.output(graph.node("Pow", x, graph.constant(power, "float32")), f"x^{power}")

# Signedness decides the result.
for dtype, values in {
    "int32": [-7, 7, -8, 2**31 - 1, 0],
    "uint32": [2**32 - 7, 7, 8, 2**31, 0],
    "uint8": [249, 7, 8, 128, 0],
}.items():
    left = graph.node("Add", graph.constant([values], dtype), graph.input([], dtype))
    right = graph.constant([[3], [values[0]]], dtype)
    for op in ("Div", "Mod", "Max", "Less"):
        graph.output(graph.node(op, left, right), f"{op} {dtype}")
    for target in ("float32", "int64", "int8", "bool"):
        cast = graph.node("Cast", left, to=element_type(target))
        graph.output(cast, f"{dtype} to {target}")
graph.output(graph.node("Pow", graph.input([9], "int64"), graph.input([9], "int32")))
graph.output(graph.node("Add", *[graph.input([19], "float16")] * 2), "float16")
check(
    graph.model(), Options(dims=[{"n": 5, "m": 5}, {"n": 1, "m": 4}, {"n": 5, "m": 1}])
)

# These divisions would trap.
graph = Graph()
a, b = graph.input([3], "int32"), graph.input([3], "int32")
for op, expected in {"Div": [0, -(2**31), -3], "Mod": [0, 0, -1]}.items():
    right = graph.node("Equal", graph.node(op, a, b), graph.constant(expected, "int32"))
    # Gather fails the call for the index -2 that a wrong element gives.
    index = graph.node("Where", right, graph.constant(0), graph.constant(-2))
    graph.output(graph.node("Gather", graph.constant([1.0]), index), op)
feeds = {a: np.int32([5, -(2**31), 7]), b: np.int32([0, -1, -2])}
check(graph.model(), Options(feeds=feeds, reference=None))
