# Inputs that no node can work on get an error that names it, tuned and at -O0.
# REQUIRES: python-package
# RUN: %python %s
import os
import resource

import numpy as np
import onnx

import onnxcc

LOW, HIGH = -(2**63), 2**63 - 1
SIX = np.arange(6, dtype=np.float32)


def open_sessions(text):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 21]> g {text}'
    )
    return [onnxcc.InferenceSession(model, flags=flags) for flags in ([], ["-O0"])]


def expect(inputs, body, good, *bad, words='node "culprit"'):
    for session in open_sessions(
        f"({inputs}) => (y) {{ {body.replace('y =', '[culprit] y =')} }}"
    ):
        names = [value.name for value in session.get_inputs()]
        first = session.run(None, dict(zip(names, good, strict=True)))
        for values in bad:
            with np.testing.assert_raises_regex(onnxcc.Error, words):
                session.run(None, dict(zip(names, values, strict=True)))
            np.testing.assert_equal(
                session.run(None, dict(zip(names, good, strict=True))), first
            )


def with_six(body, rank, good, *bad):
    expect(
        f"float[n] x, int64[{rank}] i",
        body,
        (SIX, good),
        *((SIX, values) for values in bad),
    )


for op in "Gather", "GatherElements":
    with_six(f"y = {op}(x, i)", 2, [-6, 5], [0, 6], [-7, 0], [LOW, 0], [HIGH, 0])
with_six("y = GatherND(x, i)", "1, 1", [[5]], [[6]], [[LOW]])
with_six("y = ScatterElements(x, i, x)", 6, range(6), [6] * 6, [LOW] * 6)
with_six(
    "y = Reshape(x, i)",
    2,
    [-1, 2],
    [4, 2],
    [-1, 4],
    [-1, -1],
    [-2, -3],
    [2**62 + 3, 4 * 2**60 + 2],
    [2**63 - 3, 2**63 - 2],
)
with_six("y = Expand(x, i)", 2, [2, 1], [1, 5], [-1, 6], [2**62, 6], [HIGH, 1])
with_six("y = Tile(x, i)", 1, [2], [-1], [2**62], [(2**64 + 2) // 6])
with_six(
    "y = Pad(x, i)", 2, [1, -1], [-4, -4], [HIGH, HIGH], [LOW, LOW], [2**62, 2**62]
)
with_six("[culprit] y, j = TopK(x, i)", 1, [6], [7], [-1])
with_six("y = Slice(x, i, i, , i)", 1, [1], [0])
with_six("[culprit] y, z = Split(x, i)", 2, [2, 4], [2, 5], [-1, 7], [HIGH, LOW + 7])
expect(
    "int64[3] i",
    "y = ConstantOfShape(i)",
    [[1, 2, 3]],
    [[-1, 1, 1]],
    [[2**32, 2**32, 1]],
    [[2**22] * 3],
)
expect(
    "int64 a, int64 b, int64 c",
    "y = Range(a, b, c)",
    (0, 5, 1),
    (0, 5, 0),
    (LOW, HIGH, 1),
)
expect(
    "float[?] a, float[?] b",
    "y = Add(a, b)",
    (SIX, SIX[:1]),
    (SIX, SIX[:2]),
    (SIX[:0], SIX),
)
expect("float[?] a, float[?] b", "y = MatMul(a, b)", (SIX, SIX), (SIX, SIX[:1]))
expect(
    "float[n] a, float[n] b",
    "y = Add(a, b)",
    (SIX, SIX),
    (SIX, SIX[:2]),
)

# Empty inputs whose extents overflow when they are combined.
vast = np.empty((2**40, 0), np.float32)
expect(
    "float[?, ?] a, float[?, ?] b",
    "y = MatMul(a, b)",
    (SIX[None], SIX[:, None]),
    (vast, vast.T),
    words='culprit|output "y"',
)
expect(
    "float[?, ?] a, float[?, ?] b",
    "[culprit] c = MatMul(a, b)  d = Softmax<axis = 0>(c)  y = ReduceSum(d)",
    (SIX[None], SIX[:, None]),
    (vast, vast.T),
)

# AddressSanitizer's own mappings are beyond any limit.
if "ASAN_OPTIONS" not in os.environ:
    resource.setrlimit(resource.RLIMIT_DATA, (16 << 30,) * 2)
expect("int64[1] i", "y = ConstantOfShape(i)", [[5]], [[2**40]], words='output "y"')
expect(
    "int64[1] i",
    "[culprit] c = ConstantOfShape(i)  d = NonZero(c)  y = Neg(d)",
    [[5]],
    [[2**40]],
    words="culprit",
)

for session in open_sessions(
    "(int32[3] a, int32[3] b) => (q, r) { q = Div(a, b)  r = Mod(a, b) }"
):
    results = session.run(None, {"a": [7, -(2**31), 0], "b": [0, -1, 0]})
    np.testing.assert_equal(results, [[0, -(2**31), 0], [0, 0, 0]])
