# RUN: rm -rf %t && mkdir %t && %python %s %t

import math
import sys
from pathlib import Path

import numpy as np
import onnx

from harness import tools, values

COUNT = 40000
model = onnx.parser.parse_model(f"""
<ir_version: 10, opset_import: ["" : 22]>
draws (float[n] p, bool training) => (
    float[?] uniform, float[?] same, float[?] other, double[?] normal, float[?] free,
    float[?] free2, bool[?] coins, float[?] dropped, bool[?] mask, int32[?,?] classes,
    float[?,?] looped)
  <float ratio = {{0.2}}, float[2,5] logits = {{0, 1, -100, 2, 0.5, 3, 3, 3, 3, -100}},
   int64 three = {{3}}> {{
  uniform = RandomUniformLike<low = -2.0, high = 6.0, seed = 1.0>(p)
  same = RandomUniform<low = -2.0, high = 6.0, seed = 1.0, shape = [{COUNT}]>()
  other = RandomUniformLike<low = -2.0, high = 6.0, seed = 1.5>(p)
  normal = RandomNormalLike<mean = 3.0, scale = 2.0, seed = 2.0, dtype = 11>(p)
  free = RandomNormalLike(p)
  free2 = RandomNormalLike(p)
  coins = Bernoulli<seed = 3.0, dtype = 9>(p)
  dropped, mask = Dropout<seed = 4>(p, ratio, training)
  classes = Multinomial<seed = 5.0, sample_size = {COUNT}>(logits)
  looped = Loop(three, "") <body = step (int64 i, bool c) => (c2, item) {{
    c2 = Identity(c)
    item = RandomUniformLike<seed = 6.0>(p)
  }}>
}}""")
work = Path(sys.argv[1])
onnx.save(model, work / "model.onnx")
tuned = tools.compile_model(work / "model.onnx", work / "tuned.so")
plain = tools.compile_model(work / "model.onnx", work / "plain.so", ["-O0"])


def run(library, training=True):
    feeds = {"p": np.full(COUNT, 0.3, "float32"), "training": np.array(training)}
    values.write_inputs(work / "inputs", model.graph, feeds)
    results = tools.run_library(library, model.graph, work / "inputs")
    return {out.name: y for out, y in zip(model.graph.output, results, strict=True)}


def is_near(estimate, expected):
    """Within seven standard errors of a number that varies by at most 1."""
    return np.all(np.abs(estimate - expected) < 7 / math.sqrt(COUNT))


def follows(sample, cdf):
    return is_near(4 * cdf(np.sort(sample)), 4 * np.linspace(0, 1, COUNT))


def are_independent(a, b):
    return is_near(np.corrcoef(a, b)[0, 1], 0)


y = run(tuned)
erf = np.vectorize(math.erf)
assert follows(y["uniform"], lambda x: (x + 2) / 8)
assert follows(y["normal"], lambda x: (1 + erf((x - 3) / math.sqrt(8))) / 2)
assert is_near(y["free"].mean(), 0) and is_near(y["free"].std(), 1)
assert is_near(y["coins"].mean(), 0.3)
assert is_near(y["mask"].mean(), 0.8)
assert np.allclose(y["dropped"], y["mask"] * 0.3 / 0.8)
weights = np.exp(onnx.numpy_helper.to_array(model.graph.initializer[1]).astype(float))
for row, drawn in zip(weights, y["classes"], strict=True):
    assert is_near(np.bincount(drawn, minlength=5) / COUNT, row / row.sum())
    assert row.argmin() not in drawn

assert np.allclose(y["uniform"], y["same"], atol=1e-6)
assert are_independent(y["uniform"], y["other"])
assert are_independent(y["uniform"][1:], y["uniform"][:-1])
assert are_independent(y["free"], y["free2"])
assert are_independent(y["looped"][0], y["looped"][1])

# A seed fixes the numbers, however the model is compiled.
again = run(plain, training=False)
for name in ("uniform", "normal", "coins", "classes", "looped"):
    assert np.allclose(y[name], again[name], atol=1e-6), name
assert are_independent(y["free"], again["free"])
assert again["mask"].all() and (again["dropped"] == np.float32(0.3)).all()
