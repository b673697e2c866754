# Convolutions that are large enough for Winograd's transform, at sizes that its
# tiles do not divide.
# RUN: %python %s
from harness.graphs import Graph
from harness.kernels import check_kernels


def convolve(graph, shape, filters, window, **attributes):
    x = graph.input(shape)
    weights = graph.weight([filters, shape[1], *window], bounds=(-0.1, 0.1))
    y = graph.node("Conv", x, weights, graph.weight([filters]), **attributes)
    graph.output(
        graph.node("Add", y, graph.constant(10, "float32")), f"{shape} {window}"
    )


graph = Graph()
convolve(graph, [1, 64, 28, 28], 64, [3, 3], pads=[1] * 4)
convolve(graph, [2, 40, 27, 30], 70, [3, 3])
convolve(graph, [1, 96, 14, 13], 200, [3, 3], pads=[0, 1, 2, 1])
convolve(graph, [1, 48, 25, 25], 64, [5, 5], pads=[2] * 4)
convolve(graph, [1, 96, 17, 19], 96, [1, 7], pads=[0, 3, 0, 3])
convolve(graph, [1, 128, 301], 80, [3], pads=[1, 1])
check_kernels(graph)

graph = Graph()
convolve(graph, ["n", 64, "h", "w"], 72, [3, 3], pads=[1] * 4)
check_kernels(graph, [{"n": 1, "h": 1, "w": 2}, {"n": 2, "h": 23, "w": 38}])
