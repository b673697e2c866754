# RUN: rm -rf %t && %python %s %t
# RUN: %check-model %t/right
# RUN: not %check-model %t/wrong 2>&1 | FileCheck %s

# CHECK: -O0 against the stored outputs (test_data_set_0): output "y{{.*}}" differs in 1 of 3
# CHECK: tuned against the stored outputs
# CHECK-NOT: against -O0

import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from harness import values
from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
x = graph.input(["n"])
graph.output(graph.node("Add", x, graph.constant(1, "float32")), "y")
model = graph.model()
check(model, Options(dims=[{"n": 1}, {"n": 37}]))

for name, expected in {"right": [2, 3, 4], "wrong": [2, 3, 5]}.items():
    data = Path(sys.argv[1], name, "test_data_set_0")
    values.write_inputs(data, model.graph, {x: np.float32([1, 2, 3])})
    onnx.save_tensor(
        numpy_helper.from_array(np.float32(expected)), data / "output_0.pb"
    )
    onnx.save(model, data.parent / "model.onnx")
