# A bias that is looked up for all heads at once does not break attention's chain.
# RUN: %python %s
import tempfile
from pathlib import Path

import onnx

from harness import tools
from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
q, k, v = (graph.input(["b", 8, "n", 16]) for _ in range(3))
buckets = graph.input(["b", "n", "n"], "int64")
bias = graph.node("Gather", graph.weight([9, 8]), buckets)
bias = graph.node("Transpose", bias, perm=[0, 3, 1, 2])
scores = graph.node("MatMul", q, graph.node("Transpose", k, perm=[0, 1, 3, 2]))
weights = graph.node("Softmax", graph.node("Add", bias, graph.node("Tanh", scores)))
graph.output(graph.node("MatMul", weights, v))

with tempfile.TemporaryDirectory() as folder:
    onnx.save(graph.model(), file := Path(folder, "model.onnx"))
    lines = tools.call("onnx-translate", file, "--explain").splitlines()
(kernel,) = (line for line in lines if "MatMul" in line or "Softmax" in line)
assert kernel.startswith("chain"), kernel
check(graph.model(), Options(dims=[{"b": 1, "n": 5}, {"b": 2, "n": 70}]))

# Layers that share the bias read each head's along memory.
scores = graph.node("MatMul", k, graph.node("Transpose", q, perm=[0, 1, 3, 2]))
graph.output(
    graph.node("MatMul", graph.node("Softmax", graph.node("Add", scores, bias)), v)
)
with tempfile.TemporaryDirectory() as folder:
    onnx.save(graph.model(), file := Path(folder, "model.onnx"))
    schedule = tools.call("onnx-translate", file, "--emit=schedule")
chains = schedule.split("kernel.chain")[-2:]
assert all("math.exp" in text and "?x8xf32>" not in text for text in chains)
check(graph.model(), Options(dims=[{"b": 2, "n": 70}]))
