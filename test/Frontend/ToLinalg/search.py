# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph


def output_all(graph, results, label):
    for index, result in enumerate(results):
        graph.output(result, f"{label} {index}")


# Integers from 1 to 8 tie often, and then the lower position wins.
graph = Graph()
k = graph.input([1], "int64")
for dtype in ("float32", "int64"):
    x = graph.input([2, "n", 3], dtype)
    for largest in (0, 1):
        for count in (
            k,
            graph.constant([1]),
            graph.constant([4]),
            graph.node("Shape", x, start=1, end=2),
        ):
            top = graph.node_with_results(2, "TopK", x, count, axis=1, largest=largest)
            output_all(graph, top, f"TopK {dtype} {largest} {count}")
check(
    graph.model(), Options(dims=[{"n": n} for n in (5, 11, 1000)], ranges={k: (5, 5)})
)

graph = Graph()
ranges = {}
for shape in (["n"], [2, "n", 3]):
    x = graph.input(shape, "int64")
    ranges[x] = (0, 1) if len(shape) > 1 else (-9, 9)
    graph.output(graph.node("NonZero", x), f"NonZero {shape}")
    for attributes in (
        {},
        {"sorted": 0},
        {"axis": len(shape) // 2},
        {"axis": -1, "sorted": 0},
    ):
        unique = graph.node_with_results(4, "Unique", x, **attributes)
        output_all(graph, unique, f"Unique {shape} {attributes}")
check(graph.model(), Options(dims=[{"n": n} for n in (1, 2, 300)], ranges=ranges))

# ONNX Runtime refuses some of these, and leaves NaN where it falls.
graph = Graph()
x, scalar, empty = graph.input([5]), graph.input([]), graph.input([2, "n"])
graph.output(graph.node_with_results(2, "TopK", x, graph.constant([4]), largest=0)[1])
output_all(graph, graph.node_with_results(4, "Unique", x), "NaN")
output_all(graph, graph.node_with_results(4, "Unique", scalar), "scalar")
graph.output(graph.node("NonZero", empty), "empty")
graph.output(graph.node("Unique", empty), "empty")
feeds = {x: np.float32([2, np.nan, -np.inf, 1, 2])}
check(graph.model(), Options(dims=[{"n": 0}], feeds=feeds, reference="onnx"))

graph = Graph()
boxes, scores = graph.input([2, "n", 4]), graph.input([2, 3, "n"])
most, overlap, least = (
    graph.input([1], "int64"),
    graph.constant([0.2], "float32"),
    graph.input([]),
)
for centered in (0, 1):
    given = graph.node("Abs", boxes) if centered else boxes
    for rest in (
        [],
        [most],
        [graph.constant([2**63 - 1]), overlap],
        [most, overlap, least],
    ):
        y = graph.node(
            "NonMaxSuppression", given, scores, *rest, center_point_box=centered
        )
        graph.output(y, f"NonMaxSuppression {centered} {len(rest)}")
check(graph.model(), Options(dims=[{"n": n} for n in (0, 1, 200)]))

# ONNX Runtime takes a k of 0, which the standard does not.
graph = Graph()
k = graph.input([1], "int64")
output_all(graph, graph.node_with_results(2, "TopK", graph.input([5]), k), "none")
check(graph.model(), Options(ranges={k: (0, 0)}))

# Each width of a radix, each kind of key, and the reductions for a few of few.
graph, rng, feeds = Graph(), np.random.default_rng(0), {}
for dtype in "float32", "float64", "int32", "int64":
    for length, count in (40, 40), (60, 3), (700, 50), (9000, 9000):
        x = graph.input([2, length], dtype)
        scales = 10.0 ** rng.integers(0, 9, (2, length))
        feeds[x] = (rng.integers(-9, 9, (2, length)) * scales).astype(dtype)
        for largest in 0, 1:
            k = graph.constant([count])
            top = graph.node_with_results(2, "TopK", x, k, largest=largest)
            output_all(graph, top, f"TopK {dtype} {length} {largest}")
check(graph.model(), Options(feeds=feeds))
