# Large products of constants leave no contraction, and give ONNX Runtime's results.
# RUN: %python %s
import tempfile
from pathlib import Path

import onnx

from harness import tools
from harness.check import Options, check
from harness.compare import Tolerance
from harness.graphs import Graph

graph = Graph()


def add(op, *shapes, **attributes):
    product = graph.node(op, *map(graph.weight, shapes), **attributes)
    graph.output(graph.node("Add", product, graph.input([1])), f"{op} {shapes}")


add("MatMul", [301, 150], [150, 131])
add("MatMul", [61, 2500], [2500, 35])
add("MatMul", [3, 70, 200], [3, 200, 101])
add("MatMul", [2, 1, 70, 200], [3, 200, 67])
add("MatMul", [5, 33, 300], [300, 90])
add("Gemm", [210, 150], [140, 210], [140], transA=1, transB=1)
add("Conv", [1, 30, 23, 25], [34, 30, 3, 3], pads=[1] * 4)

with tempfile.TemporaryDirectory() as folder:
    onnx.save(graph.model(), file := Path(folder, "model.onnx"))
    kernels = tools.call("onnx-translate", file, "--explain")
    assert "MatMul" not in kernels and "Gemm" not in kernels, kernels
    assert "Conv" not in kernels, kernels
check(graph.model(), Options(tolerance=Tolerance(atol=1e-4)))
