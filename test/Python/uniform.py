# RandomUniform takes every number of its type from `low` on, but never `high`.
# RUN: %python %s
import numpy as np
import onnx

import onnxcc

FLOAT, FLOAT16, DOUBLE, BFLOAT16 = 1, 10, 11, 16
# The type, low and high, and the least and the greatest number drawn.
CASES = [
    (FLOAT16, 0.5, 1.0, 0.5, 1 - 2**-11),
    (FLOAT16, -2.0, -1.0, -2, -1 - 2**-10),
    (FLOAT16, 1.0001, 1.0029, 1 + 2**-10, 1 + 2**-9),
    (FLOAT16, 60000.0, 70000.0, 60000, 65504),
    (FLOAT16, 1.0, 0.5, 0.5 + 2**-11, 1),
    (BFLOAT16, 0.5, 1.0, 0.5, 1 - 2**-8),
    (BFLOAT16, 0.0, 256.0, None, 255),
    (FLOAT, 2.0**24, 2.0**24 + 8, 2**24, 2**24 + 6),
    (FLOAT, 3.0, 3.0, 3, 3),
    (DOUBLE, 3.0, 3.0, 3, 3),
]
nodes, outputs = [], []
for n, (dtype, low, high, *_) in enumerate(CASES):
    attributes = f"dtype = {dtype}, low = {low}, high = {high}, seed = 1.0"
    # Another node must see the same numbers as the caller does.
    nodes += [
        f"a{n} = RandomUniform<{attributes}, shape = [100000]>()",
        f"like{n} = RandomUniformLike<{attributes}>(x)",
        f"b{n} = Cast<to = {DOUBLE}>(like{n})",
        f"typed{n} = Cast<to = {dtype}>(x)",
        f"c{n} = RandomUniformLike<low = {low}, high = {high}, seed = 1.0>(typed{n})",
    ]
    outputs += [f"a{n}", f"b{n}", f"c{n}"]
model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 22]>
    g (float[100000] x) => ({", ".join(outputs)}) {{ {" ".join(nodes)} }}""")

for flags in [], ["-O0"]:
    session = onnxcc.InferenceSession(model, flags=flags)
    results = session.run(None, {"x": np.zeros(100000, np.float32)})
    for n, y in enumerate(results):
        *case, least, greatest = CASES[n // 3]
        y = y.astype(float)
        assert y.max() == greatest and least in (None, y.min()), (case, n % 3)
