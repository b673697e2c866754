# The IR after any one pass says where it stands, and compiles to the same results.
# REQUIRES: avx2
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %S/Inputs/mixed.onnxtxt

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx

from harness.tools import call

TARGET = ["--cpu", "haswell"]


def compute(model):
    call("onnx-translate", model, "-o", "m.so")
    call("onnx-run", "m.so", "--dim", "n=5", "--outputs", "got")
    files = [f"got/output_{index}.pb" for index in range(2)]
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


def run(model):
    for got, want in zip(compute(model), expected, strict=True):
        np.testing.assert_allclose(got, want, 1e-5, 1e-6, err_msg=model)


call("onnx-translate", sys.argv[1], *TARGET, "--emit=import", "-o", "import.mlir")
expected = compute(sys.argv[1])

stages = ["--onnx-stage", "--linalg-stage", "--affine-stage", "--llvm-stage"]
printing = ["--mlir-print-ir-after-all", "--mlir-print-ir-module-scope"]
log = subprocess.run(
    ["onnx-opt", "import.mlir", *stages, *printing, "--mlir-disable-threading"],
    capture_output=True,
    text=True,
    check=True,
).stderr
parts = re.split(r"// -----// IR Dump After \S+ \((\S+)\).*\n", log)
names, dumps = parts[1::2], parts[2::2]
assert {"form-kernels", "pack-weights", "bufferize", "lower-to-llvm"} <= set(names)
for index, (name, text) in enumerate(zip(names, dumps, strict=True)):
    if text not in dumps[:index]:
        Path(f"{index}-{name}.mlir").write_text(text)
        run(f"{index}-{name}.mlir")

# The linalg stage's own form is normal.
call("onnx-translate", sys.argv[1], "--emit=linalg", "-o", "linalg.mlir")
assert call("onnx-opt", "linalg.mlir", "--normalize-linalg") == call(
    "onnx-opt", "linalg.mlir"
)

# Passes that need schedules make them, and record for which CPU.
passes = """choose-layout expand-weights widen-bytes fuse-elementwise sink-reshapes
    form-kernels pack-weights form-chains bufferize generate-kernels plan-memory"""
text = call("onnx-opt", "linalg.mlir", *(f"--{name}" for name in passes.split()))
assert 'onnxcc.stage = "affine"' in text
assert "onnxcc.target" in text
Path("listed.mlir").write_text(text)
run("listed.mlir")
