# Attention, and convolutions with halos, one tile at a time.
# RUN: %python %s
import re
import tempfile
from pathlib import Path

import onnx

from harness import tools
from harness.graphs import Graph
from harness.kernels import check_kernels


def check_chains(graph, dims=({},)):
    """Each output is the result of a chain."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        onnx.save(graph.model(), file)
        flags = ["--emit=affine", "--elide-weights", "--cpu=x86-64-v3"]
        code = tools.call("onnx-translate", file, *flags)
    assert code.count("call @chain") == len(graph.model().graph.output), re.findall(
        "call @\\w+", code
    )
    check_kernels(graph, dims)


def attend(graph, batch, heads, queries, keys):
    q = graph.input([batch, heads, queries, 24])
    k, v = (graph.input([batch, heads, keys, 24]) for _ in range(2))
    scores = graph.node("MatMul", q, graph.node("Transpose", k, perm=[0, 1, 3, 2]))
    scores = graph.node("Mul", scores, graph.constant(0.2, "float32"))
    scores = graph.node("Add", scores, graph.input([batch, 1, queries, keys]))
    graph.output(graph.node("MatMul", graph.node("Softmax", scores), v), "attention")


graph = Graph()
attend(graph, 2, 7, 197, 197)
attend(graph, 1, 1, 2001, 533)
check_chains(graph)

graph = Graph()
attend(graph, "b", 12, "m", "n")
sizes = [(1, 1, 1), (2, 1, 40), (0, 5, 5), (3, 17, 9), (1, 401, 130)]
check_chains(graph, [dict(zip("bmn", size, strict=True)) for size in sizes])


def expand(graph, batch, size):
    x = graph.input([batch, 8, *size])
    return graph.node("Conv", x, graph.weight([56, 8, 1, 1]), graph.weight([56]))


graph = Graph()
for batch, size, taps, stride, dilation, pads in [
    (1, [131, 97], 3, 1, 1, [1, 1, 1, 1]),
    (2, [120, 150], 3, 2, 1, [0, 0, 1, 1]),
    (1, [301, 40], 5, 2, 1, [2, 1, 0, 4]),
    (1, [12, 1500], 3, 1, 2, [2, 2, 2, 2]),
    (1, [140, 140], 3, 3, 1, [0, 0, 0, 0]),
]:
    x = graph.node(
        "Conv",
        graph.node("Relu", expand(graph, batch, size)),
        graph.weight([56, 1, taps, taps]),
        group=56,
        strides=[stride] * 2,
        dilations=[dilation] * 2,
        pads=pads,
    )
    graph.output(graph.node("Conv", x, graph.weight([12, 56, 1, 1])), f"size={size}")
window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
graph.output(graph.node("MaxPool", expand(graph, 1, [150, 133]), **window), "pool")
check_chains(graph)

# A tile keeps rows of the one above it, through two windows.
graph = Graph()
x = graph.node("Conv", graph.input(["b", 8, "h", "w"]), graph.weight([96, 8, 1, 1]))
for taps, stride in (3, 1), (5, 2):
    x = graph.node(
        "Conv",
        x,
        graph.weight([96, 1, taps, taps]),
        group=96,
        strides=[stride] * 2,
        pads=[taps // 2] * 4,
    )
graph.output(graph.node("ReduceMax", x, graph.constant([1])))
sizes = [(1, 1, 1), (2, 3, 50), (1, 200, 7), (2, 61, 63), (1, 37, 450)]
check_kernels(graph, [dict(zip("bhw", size, strict=True)) for size in sizes])
