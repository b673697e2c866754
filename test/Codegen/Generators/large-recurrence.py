# A recurrence whose weights outgrow the cache reads them back and forth.
# RUN: %python %s
import tempfile
from pathlib import Path

import onnx

from harness import tools
from harness.graphs import Graph
from harness.kernels import check_kernels

HIDDEN = 500
graph = Graph()
x = graph.input(["t", "b", 8])
# Weights as large as a trained network's. Larger ones make the steps chaotic.
bounds = (-(HIDDEN**-0.5), HIDDEN**-0.5)
weights = (graph.weight([1, 4 * HIDDEN, n], bounds=bounds) for n in (8, HIDDEN))
graph.output(graph.node("LSTM", x, *weights, hidden_size=HIDDEN))

with tempfile.TemporaryDirectory() as folder:
    file, text = Path(folder, "model.onnx"), Path(folder, "model.mlir")
    onnx.save(graph.model(), file)
    tools.call("onnx-translate", file, "--emit=affine", "--elide-weights", "-o", text)
    assert tools.call("onnx-opt", text).count("onnxccAlternate") == 1
check_kernels(graph, [{"t": 5, "b": 1}, {"t": 4, "b": 19}])
