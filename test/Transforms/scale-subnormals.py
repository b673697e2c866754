# Dead channels and filters leave no subnormal weight, and the results stay.
# REQUIRES: python-package
# RUN: %python %s
import re
import tempfile
from pathlib import Path

import numpy as np
import onnx

import onnxcc
from harness import tools
from harness.graphs import Graph

rng = np.random.default_rng(0)
np.seterr(all="ignore")
TINY = np.finfo(np.float32).tiny

w = np.float32(rng.normal(size=(8, 8)) / 8)
w[::3] *= np.float32(1e-39)
w[:, 5] *= np.float32(1e-40)
graph = Graph()
rows, image = graph.input(["n", 8]), graph.input([1, 8, "h", 1])
graph.output(graph.node("MatMul", rows, graph.constant(w)))
graph.output(graph.node("Conv", image, graph.constant(w.T[..., None, None])))
with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "model.onnx")
    onnx.save(graph.model(), file)
    for flags, has_subnormals in ([], False), (["-O0"], True):
        text = tools.call("onnx-translate", file, "--emit=schedule", *flags)
        numbers = np.abs(np.float32(re.findall(r"\d\.\d+[eE][-+]\d+", text)))
        assert ((numbers > 0) & (numbers < TINY)).any() == has_subnormals

x = np.float32(rng.normal(size=(6, 8)))
x[1] *= 1e37
x[2] *= 1e-38
# Only dead channels count in this row.
x[3] = np.where(np.arange(8) % 3, 0, 3e38)
x[4, 3] = np.inf
x[5, 0] = np.nan
feeds = {rows: x, image: np.ascontiguousarray(x.T[None, ..., None])}
product, convolved = onnxcc.InferenceSession(graph.model()).run(None, feeds)
expected = np.float64(x) @ w
for found in product, convolved[0, ..., 0].T:
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=1e-44)

# ONNX Runtime's option flushes them, on all threads and only within a call.
graph = Graph()
x = graph.input(["n"])
graph.output(graph.node("Mul", x, graph.constant(0.5, "float32")))
feeds = {x: np.full(3_000_000, TINY)}
for value, half in ("1", 0), ("0", TINY / 2):
    options = onnxcc.SessionOptions(intra_op_num_threads=3)
    options.add_session_config_entry("session.set_denormal_as_zero", value)
    found = onnxcc.InferenceSession(graph.model(), options).run(None, feeds)[0]
    assert (found.view(np.int32) == np.float32(half).view(np.int32)).all()
    assert (feeds[x] / 2).view(np.int32).all()
