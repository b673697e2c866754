# RUN: not onnx-translate %S/Inputs/lapack_custom_call.onnx --check 2>&1 | FileCheck %s --check-prefix=LAPACK
# LAPACK: error: op "eigh" (custom_call) in node "XlaCallModule" {{.*}}: custom call "lapack_ssyevd_ffi" is not supported
# RUN: not onnx-translate %S/Inputs/truncated_payload.onnx -o %t.so 2>&1 | FileCheck %s --check-prefix=CUT
# CUT: error: node "XlaCallModule" {{.*}}: the StableHLO payload is damaged

# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

# One run names every opaque op, in the graph and in its payloads.
# RUN: not onnx-translate opaque.onnx --check 2>&1 | FileCheck %s --check-prefix=ALL
# ALL-DAG: error: node "own" {{.*}}"acme.Twist" is not supported{{.*}}--op-library
# ALL-DAG: error: op {{.*}} in node "call" {{.*}}"lapack_ssyevd_ffi" is not supported{{.*}}(2 nodes use it)
# ALL-DAG: error: op {{.*}} in node "call" {{.*}}"lapack_sgesdd_ffi" is not supported

# RUN: not onnx-translate new.mlirbc --check 2>&1 | FileCheck %s --check-prefix=NEW
# NEW: the StableHLO payload is too new: its version is 9.

# RUN: not onnx-translate platforms.mlirbc --check 2>&1 | FileCheck %s --check-prefix=PLATFORMS
# PLATFORMS: the payload has code for several platforms{{.*}}--platforms

# The payload's assertions on sizes are errors of a call.
# RUN: onnx-translate even.mlirbc -o even.so
# RUN: onnx-run even.so --shape input_0=6
# RUN: not onnx-run even.so --shape input_0=7 2>&1 | FileCheck %s --check-prefix=ODD
# ODD: error: {{.*}}Input shapes do not match the polymorphic shapes specification

import random
import re
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import onnx
from onnx import helper

from harness import payloads

square = {"x": np.eye(3, dtype="float32")}


def factorize(x):
    return jnp.linalg.eigh(x)[1] + jnp.linalg.eigh(x @ x)[1] + jnp.linalg.svd(x)[0]


model = payloads.wrap(payloads.export(factorize, square, {}), ["x"], ["t"])
model.graph.node.append(helper.make_node("Twist", ["t"], ["y"], "own", domain="acme"))
model.graph.output[0].name = "y"
onnx.save(model, "opaque.onnx")

both = jax.export.export(
    jax.jit(lambda x: jax.lax.platform_dependent(x, cpu=jnp.sin, cuda=jnp.cos)),
    platforms=["cuda", "cpu"],
)(square["x"])
Path("platforms.mlirbc").write_bytes(both.mlir_module_serialized)

pairs = payloads.export(
    lambda x: jnp.sort(x.reshape(-1, 2), 0).sum(1),
    {"x": np.ones(4, "float32")},
    {"x": "2*n"},
).mlir_module_serialized
Path("even.mlirbc").write_bytes(pairs)
Path("new.mlirbc").write_bytes(re.sub(b"StableHLO_v1", b"StableHLO_v9", pairs))

# A payload has no checksum. One with a wrong byte compiles or gets a message.
rng = random.Random(0)
for _ in range(100):
    damaged = bytearray(pairs)
    damaged[rng.randrange(len(pairs))] = rng.randrange(256)
    Path("damaged.mlirbc").write_bytes(damaged)
    result = subprocess.run(
        ["onnx-translate", "damaged.mlirbc", "--emit=linalg"],
        capture_output=True,
        check=False,
    )
    assert result.returncode == (b"error: " in result.stderr), result
