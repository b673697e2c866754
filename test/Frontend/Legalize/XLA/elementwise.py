# The elementwise ops of StableHLO, at their edges too.
# RUN: %python %s

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata

from harness.jax_cases import Cases, floats, integers

cases = Cases()

edges = np.float32([0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 1e-8, 30, np.inf, -np.inf])
x = np.concatenate([floats(9), edges, np.float32([np.nan])])
for name in [
    *("abs", "cbrt", "ceil", "cos", "exp", "exp2", "expm1", "floor", "is_finite"),
    *("log", "log1p", "logistic", "neg", "round", "rsqrt", "sign", "sin", "sqrt"),
    *("tanh", "asin", "acos", "atan", "sinh", "asinh", "acosh", "atanh", "cosh"),
    *("erf", "erfc", "square"),
]:
    cases.add(name, getattr(lax, name), x)
cases.add("tan", lax.tan, floats(9) / 2)
cases.add("erf_inv", lax.erf_inv, np.tanh(floats(9)))
cases.add("lgamma", lambda x: (lax.lgamma(x), lax.digamma(x)), abs(floats(9)) + 3)
cases.add("round to even", jnp.round, x)
a, b = (grid.ravel() for grid in np.meshgrid(x[7:], x[7:]))
for name in ["add", "atan2", "div", "max", "min", "mul", "pow", "rem", "sub"]:
    cases.add(name, getattr(lax, name), a, b)
for name in ["eq", "ne", "ge", "gt", "le", "lt"]:
    cases.add(name, getattr(lax, name), a, b)
cases.add("clamp", lambda x: lax.clamp(-1.0, x, 1.0), x)
cases.add("select", lambda x, y: jnp.where(x > 0, x, y), floats(7), floats(7))
for exponent, mantissa in [(5, 10), (8, 7), (3, 2)]:
    cases.add(
        "reduce_precision",
        lambda x, e=exponent, m=mantissa: lax.reduce_precision(x, e, m),
        x,
    )

for dtype in ["int8", "uint8", "int16", "int32", "uint32"]:
    limits = np.iinfo(dtype)
    numbers = np.array([0, 1, 3, 7, 33, limits.max, limits.min, limits.min // 3], dtype)
    i, j = (grid.ravel() for grid in np.meshgrid(numbers, numbers))
    for name in [
        *("add", "mul", "div", "rem", "max", "lt", "bitwise_and", "bitwise_or"),
        *("bitwise_xor", "shift_left", "shift_right_logical", "shift_right_arithmetic"),
    ]:
        cases.add(f"{name} {dtype}", getattr(lax, name), i, j)
    for name in ["clz", "population_count", "bitwise_not", "sign"]:
        cases.add(f"{name} {dtype}", getattr(lax, name), numbers)
    cases.add(f"to {dtype}", lambda x, dtype=dtype: (x * 100).astype(dtype), x)
    cases.add(f"from {dtype}", lambda x: x.astype("float32"), numbers)

cases.add(
    "bool",
    lambda p, q: (p & q, p | q, p ^ q, ~p, p > q, p.astype("int32")),
    np.array([True, True, False, False]),
    np.array([True, False, True, False]),
)
for dtype in ["float16", "bfloat16"]:
    cases.add(dtype, lambda x, dtype=dtype: x.astype(dtype) * 2, x)
for dtype in ["int32", "uint8", "uint16"]:
    cases.add(
        f"bits as {dtype}",
        lambda x, dtype=dtype: lax.bitcast_convert_type(x, dtype),
        floats(5),
    )
cases.add(
    "bytes as int32",
    lambda x: lax.bitcast_convert_type(x, "int32"),
    integers(0, 256, 3, 4, dtype="uint8"),
)
cases.add(
    "random",
    lambda seed: (
        jax.random.bits(jax.random.key(seed), (3, 5)),
        jax.random.normal(jax.random.key(seed), (7,)),
    ),
    np.int32(5),
)
cases.add("notes", set_xla_metadata(owner="me")(lambda x: x * x + x), floats(3))
cases.check()
