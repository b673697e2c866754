"""Writes a JAX function as a StableHLO payload, with an input and its result."""

from pathlib import Path

import jax
import numpy as np

weights = np.random.default_rng(0).standard_normal((8, 3), np.float32)


def classify(x: jax.Array) -> jax.Array:
    return jax.nn.softmax(x @ weights)


spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch, 8"), np.float32)
exported = jax.export.export(jax.jit(classify))(spec)
Path("module.mlirbc").write_bytes(exported.mlir_module_serialized)

x = np.ones((1, 8), np.float32)
np.save("x.npy", x)
print(exported.call(x))
