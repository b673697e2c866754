# Tokens and hashes of strings.
# RUN: %python %s
import numpy as np
import onnx
import onnxruntime
from numpy.testing import assert_equal

import onnxcc
from harness.beside import Cases

M = "com.microsoft."
TEXTS = ["Déjà vu, a;b  cd", "", "日本語 の text", ";;", "abab aab", "x" * 37]

g = Cases(dynamic=True)
texts = g.given(TEXTS, object, free=[0])
for x in (
    texts,
    g.given(np.reshape(TEXTS, (3, 2)), object, free=[0]),
    g.given(["", " "], object),
):
    for how in [
        {"separators": [" ", ";", ","], "mark": 0, "mincharnum": 1},
        {"separators": ["a+b", r"\s"], "mark": 1, "mincharnum": 2},
        {"separators": [""], "mark": 1, "mincharnum": 1},
        {"tokenexp": "[a-zA-Z0-9_]+", "mark": 0, "mincharnum": 1},
        {"tokenexp": "a|ab|aba", "mark": 1, "mincharnum": 1},
        {"tokenexp": r"(?U)\b\w\w+\b", "mark": 0, "mincharnum": 3},
        {"tokenexp": ".", "mark": 0, "mincharnum": 1},
    ]:
        g.case(M + "Tokenizer", x, pad_value="#", **how)
for x in (
    texts,
    *(g.random([7], dtype) for dtype in ("int32", "int64", "float32", "float64")),
):
    g.case(M + "MurmurHash3", x)
    g.case(M + "MurmurHash3", x, seed=-77, positive=0)

model = g.model()
for output in model.graph.output:
    output.CopyFrom(onnx.ValueInfoProto(name=output.name))
expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, g.feeds)
for flags in [], ["-O0"]:
    actual = onnxcc.InferenceSession(model, flags=flags).run(None, g.feeds)
    for output, ours, theirs in zip(model.graph.output, actual, expected, strict=True):
        assert_equal(ours, theirs, output.name, strict=True)
