# RUN: %python %s

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
for x, w, attributes in [
    ([2, 3, 9], [4, 3, 3], {"strides": [2], "pads": [2, 0]}),
    ([1, 4, 7, 8], [4, 1, 3, 2], {"group": 4, "dilations": [2, 1]}),
    ([1, 3, 7, 8], [6, 1, 3, 3], {"group": 3, "auto_pad": "SAME_LOWER"}),
    (["n", 6, "h", 8], [4, 3, 2, 2], {"group": 2, "strides": [3, 1]}),
    (["n", 2, "h", "h"], [3, 2, 4, 3], {"auto_pad": "SAME_UPPER", "strides": [2, 3]}),
    ([1, 2, 4, 5, 6], [3, 2, 2, 3, 1], {"pads": [1, 0, 1, 0, 1, 0]}),
    ([1, 2, 9], [3, 2, "k"], {}),
]:
    weights = graph.input(w) if "k" in w else graph.weight(w)
    y = graph.node("Conv", graph.input(x), weights, graph.weight(w[:1]), **attributes)
    graph.output(y, f"{x} {w}")
dims = [{"n": 1, "h": 5, "k": 2}, {"n": 2, "h": 12, "k": 9}]
check(graph.model(), Options(dims=dims))
