# Whatever stops a compile, the old files stay whole and a loaded library runs on.
# REQUIRES: python-package
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx

import onnxcc
from harness.graphs import Graph

COMMAND = ["onnx-translate", "model.onnx", "-o", "out/model.so"]


def save(factor):
    graph = Graph()
    x = graph.input([500])
    # No narrower type holds these, so they take a megabyte.
    weights = graph.constant(factor * np.eye(500) + 1e-12, "float32")
    graph.output(graph.node("MatMul", x, weights))
    onnx.save(graph.model(), "model.onnx")


def read_files(pattern="*"):
    return {file.name: file.read_bytes() for file in Path("out").glob(pattern)}


def get_factor(session):
    return session.run(None, {"input_0": np.ones(500, np.float32)})[0].mean()


def run_limited(limit, size, *flags):
    return subprocess.run(
        [*COMMAND, *flags],
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
        capture_output=True,
        text=True,
        check=False,
    )


os.mkdir("out")
save(2)
subprocess.check_call([*COMMAND, "--weights=file"])
session, old = onnxcc.InferenceSession("out/model.so"), read_files()
save(3)

# The disk fills while the code, the weights, or the library is written.
for size, flags in (
    (100, []),
    (200_000, []),
    (200_000, ["--weights=file"]),
    (1_030_000, []),
):
    result = run_limited(resource.RLIMIT_FSIZE, size, *flags)
    assert result.returncode == 1 and "File too large" in result.stderr, result
    assert read_files() == old

# The memory runs out.
with open("model.onnx", "wb") as file:
    huge = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 21]> g () => (w) {}'
    )
    sparse = huge.graph.sparse_initializer.add(dims=[200_000_000])
    sparse.values.CopyFrom(
        onnx.helper.make_tensor("w", onnx.TensorProto.FLOAT, [0], [])
    )
    file.write(huge.SerializeToString())
# AddressSanitizer's own mappings are beyond any limit.
if "ASAN_OPTIONS" not in os.environ:
    result = run_limited(resource.RLIMIT_DATA, 500 << 20)
    assert result.returncode == 1 and "not enough memory" in result.stderr, result
    assert read_files() == old

# It is stopped while it waits for its input.
for number, pattern in (signal.SIGTERM, "*"), (signal.SIGKILL, "model.*"):
    process = subprocess.Popen([COMMAND[0], "-", *COMMAND[2:]], stdin=subprocess.PIPE)
    while len(os.listdir("out")) < 2 * len(old):
        time.sleep(0.01)
    time.sleep(0.1)
    process.send_signal(number)
    assert process.wait() == -number and read_files(pattern) == old

save(3)
subprocess.check_call([*COMMAND, "--weights=file"])
assert get_factor(session) == 2
assert get_factor(onnxcc.InferenceSession("out/model.so")) == 3
