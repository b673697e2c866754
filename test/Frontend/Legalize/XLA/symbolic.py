# The dynamic forms of the ops, which symbolic sizes lead to.
# RUN: %python %s

import jax
import jax.numpy as jnp
from jax import lax

from harness.jax_cases import Cases, floats, integers

cases = Cases()


def add(name, function, *others):
    cases.add(name, function, floats(5, 7, 4), *others, shapes=["b, n, _"])


add("broadcast", lambda x: x - x.mean(1, keepdims=True))
add("reshape", lambda x: (x.reshape(-1, 2), x.reshape(x.shape[0], -1)))
add("iota", lambda x: jnp.tril(jnp.ones((x.shape[1],) * 2)) @ x)
add("slice", lambda x: (x[1:, -1], x[:, ::2], x[::-1]))
add("pad", lambda x: lax.pad(x, 1.0, [(x.shape[1], 0, 0), (1, 0, 1), (0, 0, 0)]))
add("concatenate", lambda x: jnp.concatenate([x, x[:, :1]], 1))
add("pool", lambda x: x[jnp.arange(x.shape[0]), x[..., 0].argmax(1)])
add("gather", lambda x, i: x[:, i], integers(0, 7, 3))
add("scatter", lambda x, i: x.at[:, i].add(1), integers(0, 7, 3))
add("cumsum", lambda x: (x.cumsum(1), lax.cummax(x, 0)))
add("argmax", lambda x: x.argmax(1))
add("any body", lambda x: lax.reduce(x, -jnp.inf, jnp.logaddexp, (1,)))
add("sort", lambda x: jnp.argsort(x, 1))
add("top_k", lambda x: lax.top_k(x.mT, x.shape[1]))
add("scan", lambda x: lax.scan(lambda c, x: (c / 2 + x,) * 2, x[0], x))
add("attention", lambda x: jax.nn.softmax(x @ x.mT) @ x)
add(
    "convolution",
    lambda x, w: lax.conv_general_dilated(
        x, w, (2,), "SAME", dimension_numbers=("NWC", "WIO", "NWC")
    ),
    floats(3, 4, 6),
)
add(
    "window",
    lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 1), (1, 2, 1), "SAME"),
)
cases.check()
