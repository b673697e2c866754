# Memory does not grow with a loop's iterations, nor with the square of a length.
# UNSUPPORTED: sanitized
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import onnxcc

HEADER = '<ir_version: 10, opset_import: ["" : 18]>'


def check(text, **feeds):
    model = onnx.parser.parse_model(HEADER + text)
    library = onnxcc.compile(model, Path("model.so").absolute())
    np.savez("inputs.npz", **feeds)
    # A child's peak starts at its parent's, so a shell stands between.
    command = f"onnx-run {library} --inputs=inputs.npz --bench=1 --json; true"
    report = subprocess.check_output(["sh", "-c", command])
    assert json.loads(report)["peak_memory_mb"] < 100, report
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    actual = onnxcc.InferenceSession(library).run(None, feeds)
    np.testing.assert_allclose(actual[0], expected[0], atol=1e-4)


rng = np.random.default_rng(0)
# An item is replaced, in a loop within one that appends.
check(
    """g (int64 n, float[m,3] x) => (float[?,3] y) <int64 two = {2}> {
      first = SplitToSequence(x)
      last = Loop(two, "", first) <body = outer (int64 j, bool c, seq(float[1,3]) s) => (bool d, seq(float[1,3]) t) {
        d = Identity(c)
        old = SequenceAt(s, j)
        changed = Loop(n, "", s) <body = inner (int64 i, bool e, seq(float[1,3]) a) => (bool f, seq(float[1,3]) b) {
          f = Identity(e)
          item = SequenceAt(a, i)
          sum = Add(item, old)
          rest = SequenceErase(a, i)
          b = SequenceInsert(rest, sum, i)
        }>
        unchanged = SequenceAt(s, two)
        t = SequenceInsert(changed, unchanged)
      }>
      y = ConcatFromSequence<axis = 0>(last)
    }""",
    n=np.array(1200),
    x=rng.standard_normal((1200, 3), np.float32),
)
# No sequence outlives its iteration.
check(
    """g (int64 n, float[2,9999] x) => (float[2,9999] y) <int64 one = {1}> {
      y = Loop(n, "", x) <body = step (int64 i, bool c, float[2,9999] a) => (bool d, float[2,9999] b) {
        d = Identity(c)
        rows = SplitToSequence(a)
        row = SequenceAt(rows, one)
        b = Max(a, row)
      }>
    }""",
    n=np.array(3000),
    x=rng.standard_normal((2, 9999), np.float32),
)
check(
    """g (float[1,8,n,16] q) => (float[1,8,n,16] y) {
      k = Transpose<perm = [0, 1, 3, 2]>(q)
      scores = MatMul(q, k)
      weights = Softmax(scores)
      y = MatMul(weights, q)
    }""",
    q=rng.standard_normal((1, 8, 1600, 16), np.float32),
)
# Each iteration needs a larger block than the last.
check(
    """g (int64 n, float[1] x) => (float[1] y) <int64[1] step = {200000}> {
      y = Loop(n, "", x) <body = grow (int64 i, bool c, float[1] a) => (bool d, float[1] b) {
        d = Identity(c)
        count = Mul(i, step)
        size = Add(count, step)
        many = Expand(a, size)
        zero = Constant<value = int64 {0}>()
        sums = CumSum(many, zero)
        b = ReduceMin(sums)
      }>
    }""",
    n=np.array(36),
    x=np.float32([1]),
)
