# Upstream's linalg gives NumPy's results, with static and dynamic sizes.
# REQUIRES: python-package
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %S/Inputs/upstream.mlir

import re
import sys
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import onnxcc
from harness.tools import call

rng = np.random.default_rng(0)
shapes = [(13, 21), (21, 19), (13, 19), (), (1, 8, 9, 9), (16, 8, 3, 3)]
a, b, c, s, image, w = (np.array(rng.normal(size=x), np.float32) for x in shapes)
n = np.arange(1, 14, dtype=np.int32)
feeds = {f"input_{i}": x for i, x in enumerate([a, b, c, s, image, w, n])}

inserted, column, looped = b.copy(), a.copy(), b.copy()
inserted[3:7, 2:7] = b[0:8:2, :5]
column[:, 3] = a.max(1)
rows = [0, 1, 7, 8, 14, 15]
looped[rows] = np.exp(b[rows])
windows = sliding_window_view(image, (3, 3), (2, 3))
expected = [
    a @ b,
    a @ b + c,
    2 * a @ b + c,
    a * s,
    np.exp(a) / np.exp(a).sum(1, keepdims=True),
    a.sum(1) + 2,
    a.max(1),
    a.max(1),
    a.argmax(1),
    (a * s).T,
    a.sum(1, keepdims=True) + 2 - c,
    inserted,
    column,
    np.einsum("nchwij,fcij->nfhw", windows, w),
    windows[:, :, ::2, ::2].max((4, 5)),
    100 // n,
    a.sum(1, keepdims=True) + c[:, :1],
    b.repeat(2, 0),
    looped,
    b.reshape(19, 21),
    np.maximum(a.max(1), c[:, 18]),
    np.array(13),
    np.pad(b, [(0, 3), (0, 1)]).reshape(3, 8, 5, 4).transpose(0, 2, 1, 3),
    b,
]

dynamic = Path(sys.argv[1]).read_text()
static = (
    re.sub(r"(?<=empty\()%m", "", dynamic).replace("[%m,", "[13,").replace("?", "13")
)
for name, text, flags in [
    ("static", static, []),
    ("plain", dynamic, ["-O0"]),
    ("dynamic", dynamic, []),
]:
    Path(f"{name}.mlir").write_text(text)
    call("onnx-translate", f"{name}.mlir", "--verify-each", *flags)
    session = onnxcc.InferenceSession(f"./{name}.so")
    results = session.run(None, feeds)
    for index, (got, want) in enumerate(zip(results, expected, strict=True)):
        assert got.shape == want.shape, (name, index)
        np.testing.assert_allclose(got, want, 1e-4, 1e-4, err_msg=f"{name} {index}")

# The convolution and the products get the tuned kernels. Two products are equal.
explained = call("onnx-translate", "dynamic.mlir", "--explain")
assert len(re.findall("schedule<(contraction|winograd)", explained)) == 3, explained

try:
    session.run(None, {**feeds, "input_2": c[:5]})
except onnxcc.Error as error:
    assert "linalg.matmul: an extent is 5, expected 13" in str(error), error
else:
    raise AssertionError("sizes that disagree were taken")
