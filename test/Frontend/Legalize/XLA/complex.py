# StableHLO's ops on complex numbers.
# RUN: %python %s complex64
# RUN: env JAX_ENABLE_X64=1 %python %s complex128
import sys

import jax.numpy as jnp
import numpy as np
from jax import lax

from harness.jax_cases import Cases, floats, integers

dtype = sys.argv[1]


def numbers(*shape):
    return (floats(*shape) + 1j * floats(*shape)).astype(dtype)


cases = Cases()
z = np.append(numbers(12), [1, -2, 3j, -0.5j, 1e-9 + 1e-9j, 20 - 1j]).astype(dtype)
for name in [
    "abs",
    "conj",
    "cos",
    "exp",
    "exp2",
    "expm1",
    "imag",
    "log",
    "log1p",
    "logistic",
    "neg",
    "real",
    "rsqrt",
    "sign",
    "sin",
    "sqrt",
    "square",
    "tan",
    "tanh",
    "sinh",
    "cosh",
    "asinh",
]:
    cases.add(name, getattr(lax, name), z)
for name in ["abs", "exp", "expm1", "log1p", "sign", "sin", "sqrt", "tanh"]:
    cases.add(f"{name} of 0", getattr(lax, name), np.zeros(1, dtype))
cases.add("far", lambda z: (jnp.tanh(z), jnp.tan(1j * z)), np.array([900 + 1j], dtype))
large = np.finfo(dtype).max / 8
cases.add("large", lambda z: (abs(z), z / z[::-1], jnp.sqrt(z)), z[:4] * large)
for name in ["add", "sub", "mul", "div", "pow", "eq", "ne", "max", "min"]:
    cases.add(name, getattr(lax, name), z, np.append(z[0], z[:0:-1] / 4))
cases.add("atan2", lax.atan2, numbers(9), numbers(9))
cases.add("powers of 0", lambda z: (0 * z) ** z, np.array([0, 2, 1 + 1j], dtype))
cases.add("convert", lambda z: (z.astype("complex64"), z.real.astype("int32") * z), z)
cases.add("constant", lambda z: z * np.arange(3) * (2 - 1j), numbers(3))

cases.add("dot", jnp.matmul, numbers(2, 3, 4), numbers(4, 5), shapes=["n, _, _"])
cases.add(
    "mixed dot",
    lambda a, b: lax.dot(a, b, preferred_element_type=dtype),
    numbers(3, 4),
    numbers(4),
)
cases.add("convolve", jnp.convolve, numbers(9), numbers(3))
cases.add("reduce", lambda z: (z.sum(0), z.prod(1), z.cumsum(0)), numbers(5, 3))
cases.add("sort", jnp.sort, numbers(7))
cases.add("move", lambda z: jnp.pad(z.T[::-1], 1, constant_values=1j), numbers(2, 3))
cases.add("scatter", lambda z, i: z.at[i].add(z[i] * 2), numbers(5), integers(0, 5, 7))
cases.add("fft", lambda z: (jnp.fft.fft2(z), jnp.fft.irfft(z)), numbers(3, 6))
cases.check()
