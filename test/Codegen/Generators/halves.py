# Weights of 16 bits stay so, and their products add up in 32.
# REQUIRES: python-package
# RUN: %python %s
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose
from onnx import TensorProto

import onnxcc
from harness.graphs import Graph
from harness.kernels import runnable_cpus

rng = np.random.default_rng(0)


def multiply(x, w, flags=()):
    """The product, as MatMul and as Conv, and the size of the library."""
    g = Graph(opset=22)
    a, b = g.input(["n", len(w)], x.dtype), g.constant(w)
    filters = g.constant(w.T[..., None])
    if w.dtype != x.dtype:
        b, filters = (g.node("Cast", c, to=TensorProto.FLOAT) for c in (b, filters))
    g.output(g.node("MatMul", a, b))
    g.output(
        g.node(
            "Flatten", g.node("Conv", g.node("Unsqueeze", a, g.constant([2])), filters)
        )
    )
    with tempfile.TemporaryDirectory() as folder:
        library = onnxcc.compile(g.model(), Path(folder, "m.so"), flags=flags)
        results = onnxcc.InferenceSession(library).run(None, {a: x})
        return np.float64(results), library.stat().st_size


def expect(x, w):
    return np.stack([np.float64(x) @ np.float64(w)] * 2)


x, w = rng.normal(size=(13, 2001)).astype("f"), rng.normal(size=(2001, 128)).astype("f")
for flags in [["-O0"], *([f"--cpu={cpu}"] for cpu in runnable_cpus())]:
    for half, rounding in (np.float16, 2**-11), (ml_dtypes.bfloat16, 2**-8):
        for a in x, x.astype(half):
            y, size = multiply(a, w.astype(half), flags)
            assert_allclose(
                y, expect(a, w.astype(half)), rtol=rounding * (a is not x), atol=1e-3
            )
            assert size < 1.2 * w.nbytes

# The option rounds nothing where the CPU would gain nothing.
assert_allclose(
    multiply(x, w, ["--precision=bf16", "--cpu=x86-64"])[0], expect(x, w), atol=1e-3
)
assert_allclose(multiply(x, w)[0], expect(x, w), atol=1e-3)
