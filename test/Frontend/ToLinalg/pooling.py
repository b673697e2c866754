# RUN: %python %s

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
for shape, attributes in [
    ([2, 3, "h"], {"kernel_shape": [3], "strides": [2], "ceil_mode": 1}),
    ([1, 2, 7, "h"], {"kernel_shape": [3, 2], "pads": [1, 0, 2, 1]}),
    ([1, 2, 7, 8], {"kernel_shape": [2, 3], "dilations": [2, 1], "pads": [1] * 4}),
    ([1, 2, "h", 8], {"kernel_shape": [3, 3], "auto_pad": "SAME_LOWER"}),
    ([1, 2, 9, "h"], {"kernel_shape": [7, 6], "pads": [3, 2, 1, 3], "strides": [2, 1]}),
    ([1, 1, 4, 5, 6], {"kernel_shape": [2, 2, 2], "strides": [2, 2, 2]}),
]:
    x = graph.input(shape)
    for order in (0, 1):
        for y in graph.node_with_results(
            2, "MaxPool", x, storage_order=order, **attributes
        ):
            graph.output(y, f"MaxPool {shape}")
    for include in (0, 1):
        y = graph.node("AveragePool", x, count_include_pad=include, **attributes)
        graph.output(y, f"AveragePool {shape}")
    graph.output(graph.node("LpPool", x, p=3, **attributes), f"LpPool {shape}")
bytes_ = graph.input([1, 2, 5, 5], "uint8")
graph.output(graph.node("MaxPool", bytes_, kernel_shape=[2, 2], pads=[1] * 4), "uint8")
check(graph.model(), Options(dims=[{"h": 5}, {"h": 10}]))
