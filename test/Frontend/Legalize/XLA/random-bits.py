# rng_bit_generator gives XLA's bits.
# RUN: env JAX_ENABLE_X64=1 %python %s
import jax
import numpy as np
from jax import lax

from harness.jax_cases import Cases

cases = Cases()
# The counter carries.
key = np.uint32([7, 2**31 + 5, 2**32 - 2, 2**32 - 1])
for algorithm in lax.RandomAlgorithm:
    for shape, dtype in [
        ((), "uint32"),
        ((3, 4, 2), "uint32"),
        ((3, 5), "uint16"),
        ((3, 3), "uint64"),
        ((2, 9), "uint8"),
    ]:
        cases.add(
            f"{algorithm.name} {shape}",
            lambda k, s=shape, d=dtype, a=algorithm: lax.rng_bit_generator(k, s, d, a),
            key,
        )
cases.add(
    "any size",
    lambda k, x: (
        x + jax.random.uniform(jax.random.wrap_key_data(k, impl="rbg"), x.shape)
    ),
    key,
    np.zeros((5, 3)),
    shapes=["_", "n, _"],
)
cases.check()
