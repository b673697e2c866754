# 16-bit activations are computed as floats, and round where ONNX Runtime's do.
# REQUIRES: python-package
# RUN: %python %s
import re

import ml_dtypes
import numpy as np
from onnx import parser

import onnxcc
from harness.reference import onnxruntime_session

CONSTANTS = """<int64[1] two = {2}, int64[2] last = {2, 3}, int64[2] shift = {1, 0},
    int64[2] back = {-1, 0}, bool yes = {1}, int64 three = {3}, int64[1] first = {0},
    float[2] stored = {1.0001, 2049}>"""


def join(cases, source):
    """One model, in which each case has its own values of one letter, but for x."""
    body = "\n".join(
        re.sub(r"\b([a-wyz])\b", rf"\1_{name}", text) for name, text in cases.items()
    )
    outputs = ", ".join(f"y_{name}" for name in cases)
    return parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 23]> graph ({source}[2] x) => ({outputs}) {CONSTANTS} {{ {body} }}'
    )


def check(cases, source, x, expected):
    for flags in [], ["-O0"]:
        session = onnxcc.InferenceSession(
            join(cases, source), flags=[*flags, "--verify-each"]
        )
        for name, ours, theirs in zip(
            cases, session.run(None, {"x": x}), expected, strict=True
        ):
            assert ours.dtype == theirs.dtype, name
            np.testing.assert_allclose(
                np.float64(ours), np.float64(theirs), 1e-6, err_msg=name
            )


def run_peer(cases, source, x):
    session = onnxruntime_session(
        join(cases, source).SerializeToString(), threads=1, optimize=True
    )
    return session.run(None, {"x": x})


# On the way these pass 65,504, or need more bits than the type has. Only their
# outputs round.
THROUGH = {
    "moves": """s = Mul(x, x) t = Transpose(s) r = Reshape(t, two)
        c = Concat<axis = 0>(x, r) g = Gather(c, last) y = Sqrt(g)""",
    "choice": "s = Mul(x, x) c = Less(s, x) w = Where(c, x, s) y = Div(w, x)",
    "pad": "s = Mul(x, x) p = Pad(s, shift) q = Pad(p, back) y = Sqrt(q)",
    "expansion": "s = Mul(x, x) n = LpNormalization(s) y = Div(n, x)",
    "function": "s = Mul(x, x) n = RMSNormalization(x, s) y = Div(n, x)",
    "branch": """s = If(yes) <then_branch = a () => (m) { m = Mul(x, x) },
        else_branch = b () => (i) { i = Identity(x) }> y = Sqrt(s)""",
    "loop": """s, l = Loop(three, yes, x) <body = b (int64 i, bool c, v) => (bool d, u, w) {
            d = Identity(c) u = Mul(v, x) w = Identity(u) }>
        t = ReduceMax<keepdims = 0>(l, first) q = Div(t, x) y = Div(s, q)""",
}
for name, dtype in ("float16", np.float16), ("bfloat16", ml_dtypes.bfloat16):
    x = np.array([1.0101, 301], dtype)
    exact = run_peer(THROUGH, "float", np.float32(x))
    check(THROUGH, name, x, [y.astype(dtype) for y in exact])

CASTS = {
    "output": "y = Cast<to = 10>(x)",
    "there_and_back": "h = Cast<to = 10>(x) y = Cast<to = 1>(h)",
    "brain": "h = Cast<to = 16>(x) y = Cast<to = 1>(h)",
    "moved": "h = Cast<to = 10>(x) r = Reshape(h, two) s = Sqrt(r) y = Cast<to = 1>(s)",
    "folded": "h = Cast<to = 10>(stored) k = Cast<to = 10>(x) s = Mul(h, k) y = Cast<to = 1>(s)",
    "skipped": "h = Cast<to = 10>(x) s = Sqrt(h) y = Cast<to = 1>(s)",
    "integer": "n = Cast<to = 7>(x) h = Cast<to = 10>(n) s = Mul(h, h) y = Cast<to = 7>(s)",
}
x = np.float32([1.0001, 65536])
for name, text in CASTS.items():
    # Alone, since ONNX Runtime would merge equal casts.
    check({name: text}, "float", x, run_peer({name: text}, "float", x))
