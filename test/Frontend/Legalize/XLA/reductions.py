# Reductions, windows and sorts, with usual bodies and with others.
# RUN: %python %s

import jax.numpy as jnp
import numpy as np
from jax import lax

from harness.jax_cases import Cases, floats, integers

cases = Cases()

x, ties = floats(4, 7, 6), integers(0, 4, 3, 21)
for name in ["sum", "prod", "max", "min", "mean", "argmax", "argmin", "cumsum"]:
    for axis in [0, 2, None]:
        cases.add(f"{name} {axis}", lambda x, f=name, a=axis: getattr(jnp, f)(x, a), x)
cases.add("any, all", lambda x: ((x > 1).any(1), (x < 1).all((0, 2))), x)
cases.add("empty", lambda x: x.sum(1), floats(3, 0))
cases.add("ties", lambda x: (x.argmax(1), x.argmin(0)), ties)
cases.add("NaN", lambda x: (x.argmax(), x.argmin()), np.float32([1, np.nan, 3, np.nan]))
cases.add("initial", lambda x, v: lax.reduce(x, v, lax.max, (1,)), x, np.float32(0.7))
cases.add("xor", lambda x: lax.reduce(x, 0, lax.bitwise_xor, (1,)), ties)
cases.add("any body", lambda x: lax.reduce(x, -jnp.inf, jnp.logaddexp, (0, 1)), x)
cases.add(
    "two at once",
    lambda x, y: lax.reduce(
        (x, y), (0.0, 9), lambda a, b: (a[0] + b[0], lax.min(a[1], b[1])), (1,)
    ),
    floats(3, 21),
    ties,
)
cases.add("cumulative", lambda x: (lax.cummax(x, 1), lax.cumprod(x, 2, True)), x)
cases.add("cumlogsumexp", lambda x: lax.cumlogsumexp(x, 1), x)

bodies = {"max": (-jnp.inf, lax.max), "min": (jnp.inf, lax.min), "add": (0.0, lax.add)}
bodies["logaddexp"] = (-jnp.inf, jnp.logaddexp)
for name, body in bodies.items():
    for window in [
        ((1, 2, 2), (1, 2, 2), "VALID"),
        ((2, 3, 1), (1, 2, 1), "SAME"),
        ((1, 2, 3), (2, 1, 2), ((0, 0), (3, 1), (0, 2)), (1, 2, 1), (1, 1, 2)),
    ]:
        cases.add(
            f"window {name} {window}",
            lambda x, b=body, w=window: lax.reduce_window(x, *b, *w),
            x,
        )

odd = np.float32([2, np.nan, -0.0, 0, -np.inf, 2, np.inf, -1])
cases.add("sort", lambda x: (jnp.sort(x, 1), jnp.sort(x, 0, descending=True)), x)
cases.add("argsort", lambda x, y: (jnp.argsort(x), jnp.argsort(y)), ties, odd)
cases.add("two keys", lambda x, y: lax.sort((x, y), num_keys=2), ties, floats(3, 21))
cases.add("top_k", lambda x, y: (lax.top_k(x, 3), lax.top_k(y, 5)), x, ties)
cases.add("approx", lambda x: (lax.approx_max_k(x, 2), lax.approx_min_k(x, 3, 1)), x)
cases.add(
    "initial value once",
    lambda x: lax.reduce_window(x, 1, lax.add, (2, 3), (1, 1), "VALID"),
    np.arange(24).reshape(4, 6),
)
cases.check()
