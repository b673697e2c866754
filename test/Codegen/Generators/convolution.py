# Convolutions as contractions and as windows, and pooling.
# RUN: %python %s
from harness.graphs import Graph
from harness.kernels import check_kernels


def add_cases(graph, batch, height, width):
    def convolve(x, filters, label, **attributes):
        y = graph.node(
            "Conv", x, graph.weight(filters), graph.weight(filters[:1]), **attributes
        )
        y = graph.node("Relu", y)
        graph.output(y, label)
        return y

    x = graph.input([batch, 3, height, width])
    x = convolve(x, [24, 3, 5, 5], "first", pads=[2] * 4)
    convolve(x, [70, 24, 1, 1], "pointwise")
    convolve(x, [17, 24, 3, 3], "strided", strides=[2, 2], pads=[0, 1, 1, 0])
    convolve(x, [20, 24, 3, 3], "dilated", dilations=[2, 2], pads=[2] * 4)
    convolve(x, [18, 8, 3, 3], "grouped", group=3, pads=[1] * 4)
    convolve(x, [24, 1, 3, 3], "depthwise", group=24, pads=[1] * 4)
    convolve(x, [48, 1, 3, 3], "multiplier", group=24, strides=[2, 2], pads=[1] * 4)
    convolve(x, [1, 24, 1, 1], "one channel")
    convolve(x, [1, 24, 3, 2], "one filter", strides=[1, 2])
    wide = convolve(x, [68, 24, 1, 1], "wide")
    convolve(wide, [34, 4, 3, 3], "narrow groups", group=17, pads=[1] * 4)
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    graph.output(graph.node("MaxPool", x, **window), "max")
    graph.output(graph.node("AveragePool", x, **window), "average")
    graph.output(graph.node("GlobalAveragePool", x), "global")
    free = graph.node("Conv", x, graph.input([10, 24, 2, 3]))
    graph.output(free, "filters from an input")


graph = Graph()
add_cases(graph, 1, 13, 19)
deep = graph.node("Conv", graph.input([2, 400, 6, 7]), graph.weight([70, 400, 3, 3]))
graph.output(deep, "blocked")
check_kernels(graph)

graph = Graph()
add_cases(graph, "n", "h", "w")
check_kernels(graph, [{"n": 1, "h": 3, "w": 3}, {"n": 2, "h": 20, "w": 37}])
