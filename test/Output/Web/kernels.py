# Quantized products with both sets of instructions, every 16-bit float, and erf.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import math
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
from numpy.testing import assert_allclose, assert_equal

from harness import tools, values
from harness.graphs import Graph

rng = np.random.default_rng(0)


def run(graph, arrays, *flags):
    model = graph.model()
    onnx.save(model, "model.onnx")
    names = [value.name for value in model.graph.input]
    values.write_inputs(
        Path("inputs"), model.graph, dict(zip(names, arrays, strict=True))
    )
    library = tools.compile_model(Path("model.onnx"), Path("model.so"), flags)
    return tools.run_library(library.absolute(), model.graph, Path("inputs"))


graph, arrays = Graph(), []
for kind in "uint8", "int8":
    arrays.append(rng.integers(0, 256, [9, 45]).astype(kind))
    weights = graph.constant(rng.integers(-128, 128, [45, 21]), "int8")
    graph.output(graph.node("MatMulInteger", graph.input([9, 45], kind), weights))
for bits in 4, 8:
    arrays.append(rng.normal(size=[3, 64]).astype(np.float32))
    packed = graph.constant(rng.integers(0, 256, [21, 2, 4 * bits]), "uint8")
    operands = graph.input([3, 64]), packed, graph.weight([21, 2])
    sizes = {"K": 64, "N": 21, "bits": bits, "block_size": 32, "accuracy_level": 4}
    graph.output(graph.node("com.microsoft.MatMulNBits", *operands, **sizes))
expected = run(graph, arrays)
for cpu, instruction in (
    ("simd128", "i32x4.dot_i16x8_s"),
    ("relaxed-simd", "relaxed_dot"),
):
    flags = "--target=wasm32", f"--cpu={cpu}"
    for ours, native in zip(run(graph, arrays, *flags), expected, strict=True):
        assert_allclose(
            ours, native, atol=1e-5 * np.abs(native).max() * (ours.dtype.kind == "f")
        )
    assert instruction in tools.call(
        "onnx-translate", "model.onnx", "--emit=asm", *flags
    )

for narrow in np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16):
    every = np.arange(2**16, dtype=np.uint16).view(narrow)
    with np.errstate(all="ignore"):
        exact = every.astype(np.float64)
        ties = (exact[1:] + exact[:-1]) / 2
        floats = np.concatenate([ties * (1 + e) for e in (0, 2e-7, -2e-7)]).astype("f")
        rounded = floats.astype(narrow)
    graph, code = Graph(), onnx.helper.np_dtype_to_tensor_dtype(narrow)
    graph.output(graph.node("Cast", graph.input(every.shape, narrow), to=1))
    graph.output(graph.node("Cast", graph.input(floats.shape), to=code))
    widened, narrowed = run(graph, [every, floats], "--target=wasm32")
    assert_equal([widened, narrowed.astype("f")], [exact, rounded.astype("f")])

graph, x = Graph(), np.concatenate([np.linspace(-7, 7, 1401), [np.inf, np.nan, 1e-300]])
graph.output(graph.node("Erf", graph.input(x.shape, "float64")))
assert_allclose(run(graph, [x], "--target=wasm32")[0], [*map(math.erf, x)], rtol=2e-15)
