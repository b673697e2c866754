# A seed starts a sequence, which all the threads of a session share.
# RUN: %python %s
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx

import onnxcc

model = onnx.parser.parse_model("""
<ir_version: 10, opset_import: ["" : 22]>
draws (float[1, 4096] p) => (a, b, c, d, e, f, g, looped, scanned)
  <float half = {0.5}, bool yes = {1}, int64 three = {3}, float[3] steps = {1, 1, 1}> {
  a = RandomUniform<seed = 1.0, shape = [64]>()
  b = RandomUniformLike<seed = 0.0>(p)
  c = RandomNormal<seed = -1.0, shape = [64]>()
  d = RandomNormalLike<seed = 2.0>(p)
  e = Multinomial<seed = 3.0, sample_size = 8>(p)
  f = Bernoulli<seed = 4.0>(p)
  g = Dropout<seed = 5>(p, half, yes)
  looped = Loop(three, "") <body = step (int64 i, bool on) => (more, item) {
    more = Identity(on)
    item = If(on) <
      then_branch = t () => (u) { u = RandomUniform<seed = 6.0, shape = [8]>() },
      else_branch = e () => (v) { v = RandomNormal<seed = 6.0, shape = [8]>() }>
  }>
  scanned = Scan(steps) <num_scan_inputs = 1, body = step (float s) => (item) {
    item = RandomNormal<seed = 7.0, shape = [8]>()
  }>
}""")
CALLS = 64


def draw(session):
    *whole, looped, scanned = session.run(None, {"p": np.full((1, 4096), 0.5, "f")})
    return tuple(y.tobytes() for y in (*whole, *looped, *scanned))


session = onnxcc.InferenceSession(model)
calls = [draw(session) for _ in range(CALLS)]
assert len({y for call in calls for y in call}) == CALLS * 13

session = onnxcc.InferenceSession(model)
assert draw(session) == calls[0]
with ThreadPoolExecutor(4) as pool:
    assert sorted(pool.map(draw, [session] * (CALLS - 1))) == sorted(calls[1:])
