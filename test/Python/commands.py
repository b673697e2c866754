# `python -m onnxcc run` with and without ONNX Runtime, and `bench`.
# RUN: rm -rf %t && mkdir %t && cd %t && env ONNXCC_CACHE=%t timeout 600 %python %s
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx

import onnxcc

APP = Path(__file__).parent / "Inputs" / "app.py"


def save(operator):
    text = f"""<ir_version: 10, opset_import: ["" : 21]>
        g (float[n, m] x) => (float[n, m] y) {{ y = {operator}(x) }}"""
    onnx.save(onnx.parser.parse_model(text), f"{operator}.onnx")
    return f"{operator}.onnx"


def run(*words, python=(), **settings):
    command = [sys.executable, *python, "-m", "onnxcc", *words]
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, **settings
    )
    return result.returncode, result.stdout.splitlines(), result.stderr


def expect(server, arguments, row):
    return 3, [f"{server} {arguments}", row, "refused"], ""


own = ["--wait", "--", "-m", "-h"]
result = run("run", "--wait", APP, save("Neg"), *own)
assert result == expect("onnxcc", own, "[[-1. -2.]]"), result
result = run("run", "-m", "app", Path("Neg.onnx").absolute(), *own, cwd=APP.parent)
assert result == expect("onnxcc", own, "[[-1. -2.]]"), result
assert run("run", "absent.py")[0] == 1 and run("run", "--wait")[0] == 2

# A program that ends before its compiler is warm later.
result = run("run", APP, save("Abs"))
assert result == expect("onnxruntime", [], "[[1. 2.]]"), result
while len(list(Path("compiled").glob("*/*-????????*/record"))) < 2:
    time.sleep(0.05)
assert run("run", APP, "Abs.onnx") == expect("onnxcc", [], "[[1. 2.]]")

# Python with NumPy and onnxcc alone.
os.mkdir("bare")
for folder in (
    *Path(np.__file__).parents[1].glob("numpy*"),
    Path(onnxcc.__file__).parent,
):
    Path("bare", folder.name).symlink_to(folder)
bare = {"python": ["-S"], "env": dict(os.environ, PYTHONPATH="bare")}
result = run("run", APP, save("Relu"), **bare)
assert result == expect("onnxcc", [], "[[1. 2.]]"), result
Path("optimum.py").write_text("""
from onnxruntime.transformers.io_binding_helper import TypeHelper
for name in "float", "double", "int64", "bool":
    print(TypeHelper.ort_type_to_numpy_type(f"tensor({name})")(0).dtype)
""")
result = run("run", "optimum.py", **bare)
assert result == (0, ["float32", "float64", "int64", "bool"], ""), result
assert (
    run("bench", "Neg.onnx", **bare)[2]
    == "error: bench needs the package onnxruntime\n"
)

status, lines, _ = run("bench", "Neg.onnx", "--dim", "m=7", "--threads", "1")
assert status == 0 and lines[0] == "Input 'x' is float32[1, 7].", lines
assert [line.split()[0] for line in lines[2:]] == [
    "onnxcc",
    "ONNX",
    "Speed-up",
    "Error",
]
assert lines[-1].split() == ["Error", "0"]
status, _, message = run("bench", "Neg.onnx", "--shape", "x=2xq")
assert status == 1 and "--shape has '2xq'" in message, message
