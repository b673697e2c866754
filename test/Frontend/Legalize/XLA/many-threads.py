# The stacks of the compiler's threads do not count against a payload's memory.
# Large ones stand for those of many cores.
# RUN: %python %s %t.onnx
# RUN: bash -c "ulimit -S -s 1000000 && onnx-translate %t.onnx --check"
import sys

import numpy as np
import onnx
from onnx import helper

from harness import payloads

weights = np.random.default_rng(0).random([512, 1024], np.float32)
exported = payloads.export(lambda x: x @ weights, {"x": weights[:1, :512]}, {})
model = payloads.wrap(exported, ["x"], ["t"])
model.graph.node.append(helper.make_node("Relu", ["t"], ["y"]))
model.graph.output[0].name = "y"
onnx.save(model, sys.argv[1])
