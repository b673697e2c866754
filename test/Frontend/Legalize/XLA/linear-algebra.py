# Factorizations and solvers, as LAPACK's calls and as StableHLO's ops.
# RUN: %python %s float32
# RUN: env JAX_ENABLE_X64=1 %python %s complex128
import sys

import jax.numpy as jnp
import numpy as np
from jax.lax import linalg

from harness.jax_cases import Cases, floats

OPTIONS = "left_side", "lower", "transpose_a", "conjugate_a", "unit_diagonal"
dtype = np.dtype(sys.argv[1])


def numbers(*shape):
    return (floats(*shape) + (1j * floats(*shape) if dtype.kind == "c" else 0)).astype(
        dtype
    )


square = numbers(2, 5, 5) + 5 * np.eye(5, dtype=dtype)[::-1]
definite = square @ square.conj().swapaxes(1, 2)
singular = np.array([[1, 2, 0], [2, 4, 0], [0, 0, 0]], dtype)
triangle = numbers(2, 4, 4) + 4 * np.eye(4, dtype=dtype)


def add_portable(cases):
    cases.add("cholesky", jnp.linalg.cholesky, definite, shapes=["b, n, n"])
    for flags in [(1, 1, 0, 0, 0), (1, 0, 1, 1, 1), (0, 1, 1, 0, 0), (0, 0, 0, 1, 0)]:
        options = dict(zip(OPTIONS, map(bool, flags), strict=True))
        cases.add(
            f"solve {options}",
            lambda a, b, o=options: linalg.triangular_solve(a, b, **o),
            triangle,
            numbers(2, 4, 3) if flags[0] else numbers(2, 3, 4),
        )
    cases.add("tall", lambda a: (linalg.lu(a), jnp.linalg.qr(a)), numbers(2, 5, 3))


cases = Cases()
add_portable(cases)
cases.add("indefinite", lambda a: jnp.isnan(jnp.linalg.cholesky(a)), -definite)
cases.add("wide", lambda a: (linalg.lu(a), jnp.linalg.qr(a, "complete")), numbers(3, 4))
cases.add("singular", lambda a: (linalg.lu(a), jnp.linalg.det(jnp.pad(a, 1))), singular)
cases.add("diagonal", jnp.linalg.qr, np.diag(np.array([2, 0, -1], dtype)))
cases.add("pivots", lambda a: linalg.qr(a, pivoting=True), numbers(2, 5, 4))
cases.add(
    "solve", jnp.linalg.solve, square, numbers(2, 5, 2), shapes=["b, n, n", "b, n, _"]
)
for left, transpose in (True, False), (False, True):
    cases.add(
        "reflect",
        lambda *x, o=left, t=transpose: linalg.ormqr(*x, left=o, transpose=t),
        numbers(4, 3),
        numbers(3),
        numbers(4, 4),
    )
cases.check()

# What JAX writes for a TPU needs no library.
cases = Cases()
add_portable(cases)
cases.check(platform="tpu")
