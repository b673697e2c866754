"""The compiled polynomials and float conversions against NumPy's doubles."""

# REQUIRES: avx2
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from scipy import special

TEMPLATE = """
module attributes {{
    onnxcc.stage = "affine",
    onnxcc.inputs = [{{onnx.name = "x", onnx.type = tensor<?x{source}>}}],
    onnxcc.outputs = [{{onnx.name = "y", onnx.type = tensor<?x{result}>}}]}} {{
  func.func @main() {{
    %zero = arith.constant 0 : index
    %n = runtime.input_dim 0, 0
    %in = runtime.input 0
    %out = runtime.output 0[%n]
    %xs = memref.view %in[%zero][%n] : memref<?xi8> to memref<?x{source}>
    %ys = memref.view %out[%zero][%n] : memref<?xi8> to memref<?x{result}>
    affine.for %i = 0 to %n {{
      %x = affine.load %xs[%i] : memref<?x{source}>
      %y = {op} : {source}{cast}
      affine.store %y, %ys[%i] : memref<?x{result}>
    }}
    return
  }}
}}
"""


def run(op, x, cpu, result=None):
    source = f"f{8 * x.itemsize}"
    cast = f" to {result}" if result else ""
    text = TEMPLATE.format(op=op, source=source, result=result or source, cast=cast)
    Path("m.mlir").write_text(text)
    np.save("x.npy", x)
    subprocess.check_call(["onnx-translate", "m.mlir", "--cpu", cpu])
    subprocess.check_call(["onnx-run", "m.so", "--input=x=x.npy", "--outputs=."])
    return numpy_helper.to_array(onnx.load_tensor("output_0.pb"))


np.seterr(all="ignore")
edges = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 1e-45, 88.72283, 88.72284, 3.4e38]
every_scale = np.arange(0, 2**32, 20011).astype(np.uint32).view(np.float32)
floats = np.concatenate(
    [np.float32(edges), every_scale, np.linspace(-12, 12, 100001, dtype=np.float32)]
)

# The op, its function, its bound in ulp, and the magnitude below which it may give zero.
CASES = [
    ("exp %x", np.exp, 2, 0),
    ("exp %x fastmath<afn>", np.exp, 3, 1.7e-38),
    ("expm1 %x", np.expm1, 2, 0),
    ("log %x", np.log, 2, 0),
    ("erf %x", special.erf, 5, 0),
    ("erfc %x", special.erfc, 5 + np.clip(floats, 0, 11) ** 2, 0),
    ("tanh %x", np.tanh, 5, 0),
]
for op, function, bound, flushed in CASES:
    exact = function(floats.astype(np.float64))
    rounded = exact.astype(np.float32)
    finite = np.isfinite(rounded)
    for cpu in ("x86-64", "x86-64-v3"):
        found = run(f"math.{op}", floats, cpu)
        np.testing.assert_array_equal(found[~finite], rounded[~finite])
        error = np.abs(found - exact) / np.spacing(np.abs(rounded)) / bound
        error[~finite | ((found == 0) & (np.abs(exact) < flushed))] = 0
        worst = error.argmax()
        assert error[worst] <= 1, (op, cpu, floats[worst], error[worst])

# The oldest CPU converts halves with the runtime's functions. Midpoints must go
# to the even neighbour, and a double must not be rounded twice.
halves = np.arange(2**16).astype(np.uint16).view(np.float16)
exact = halves.astype(np.float64)
np.testing.assert_array_equal(run("arith.extf %x", halves, "x86-64", "f32"), exact)
midpoints = (exact[1:] + exact[:-1]) / 2
for dtype in (np.float32, np.float64):
    ties = midpoints.astype(dtype)
    near = [np.nextafter(ties, dtype(side)) for side in (-np.inf, np.inf)]
    x = np.concatenate([ties, *near, floats.astype(dtype)])
    found = run("arith.truncf %x", x, "x86-64", "f16")
    np.testing.assert_array_equal(found, x.astype(np.float16))
