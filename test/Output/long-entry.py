# A model of many kernels is compiled in parts, which pass on values and failures.
# REQUIRES: python-package
# RUN: %python %s %t.onnx
# RUN: onnx-translate %t.onnx --emit=llvm --verify-each | FileCheck %s
# CHECK-COUNT-4: define {{.*}} @onnxcc.main
import sys

import numpy as np
import onnx

import onnxcc
from harness.graphs import Graph

graph = Graph()
x, order = graph.input(["rows", 4]), graph.input([4], "int64")
y, turn = x, graph.constant(np.roll(np.eye(4), 1, 1), "float32")
for step in range(4001):
    y = graph.node("MatMul", y, turn)
    if step == 2000:
        y = graph.node("Gather", y, order, axis=1)
graph.output(graph.node("Add", x, y), "sum")
onnx.save(graph.model(), sys.argv[1])

session, data = onnxcc.InferenceSession(sys.argv[1]), np.float32([[1, 2, 4, 8]])
(result,) = session.run(None, {x: data, order: np.int64([1, 0, 2, 3])})
np.testing.assert_equal(result, [[2, 10, 6, 12]])
with np.testing.assert_raises_regex(onnxcc.RunError, "Gather"):
    session.run(None, {x: data, order: np.int64([1, 0, 2, 4])})
