# Samples at and beyond an image's edges, and unpooling, against ONNX Runtime.
# RUN: %python %s
import itertools

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph(22)
x, grid = graph.input([1, 2, 4, 5]), graph.input([1, 1, 49, 2])
for mode, padding, aligns in itertools.product(
    ("nearest", "linear", "cubic"), ("zeros", "border", "reflection"), (0, 1)
):
    attributes = {"mode": mode, "padding_mode": padding, "align_corners": aligns}
    graph.output(graph.node("GridSample", x, grid, **attributes), str(attributes))

# With many channels, a pixel's are read together.
image = graph.input([2, 12, 4, 5])
graph.output(graph.node("GridSample", image, graph.input([2, 3, 6, 2])), "channels")
for groups, sets in (1, 1), (2, 3):
    operands = [
        graph.weight([6, 12 // groups, 3, 2]),
        graph.input([2, sets * 12, 2, 4]),
        graph.weight([6]),
        graph.input([2, sets * 6, 2, 4]),
    ]
    y = graph.node("DeformConv", image, *operands, group=groups, offset_group=sets)
    graph.output(y, f"deformed {groups} {sets}")

for shape, pad in ([2, 2, 7], 0), ([2, 3, 5, 7], 0), ([1, 2, 6, 4, 5], 1):
    rank = len(shape) - 2
    window = {"kernel_shape": [2] * rank, "strides": [2] * rank}
    window["pads"] = [pad] * 2 * rank
    image = graph.input(shape)
    pooled = graph.node_with_results(2, "MaxPool", image, **window)
    y = graph.node("MaxUnpool", *pooled, graph.node("Shape", image), **window)
    graph.output(y, f"unpool {shape}")

places = [-7.3, -1.45, -1.1, 0.13, 0.93, 1.2, 2.9]
points = np.float32(list(itertools.product(places, places)))
check(graph.model(), Options(feeds={grid: points[None, None]}))
