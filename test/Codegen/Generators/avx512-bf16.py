# With vdpbf16ps, --precision=bf16 rounds both operands, and adds up in 32 bits.
# REQUIRES: python-package, avx512-bf16
# RUN: %python %s
import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose

import onnxcc
from harness.graphs import Graph

rng = np.random.default_rng(0)
x, w = rng.normal(size=(13, 2001)).astype("f"), rng.normal(size=(2001, 128)).astype("f")
expected = np.matmul(*(np.float64(a.astype(ml_dtypes.bfloat16)) for a in (x, w)))
assert not np.allclose(expected, x @ w, atol=1e-2)

g = Graph(opset=22)
a = g.input(["n", len(w)])
g.output(g.node("MatMul", a, g.constant(w)))
image = g.node("Unsqueeze", a, g.constant([2]))
g.output(g.node("Flatten", g.node("Conv", image, g.constant(w.T[..., None]))))

for cpu in "native", "cooperlake":
    flags = ["--precision=bf16", f"--cpu={cpu}"]
    results = onnxcc.InferenceSession(g.model(), flags=flags).run(None, {a: x})
    assert_allclose(results, [expected] * 2, atol=1e-3)
