# Loops, branches, calls and composites.
# RUN: %python %s

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from harness.jax_cases import Cases, floats

cases = Cases()


def rnn(xs, w):
    return lax.scan(lambda h, x: (jnp.tanh(h @ w + x),) * 2, jnp.zeros(6), xs)


def collatz(n):
    def step(state):
        n, count = state
        return lax.cond(n % 2, lambda: 3 * n + 1, lambda: n // 2), count + 1

    return lax.while_loop(lambda state: state[0] > 1, step, (n, 0))


def nested(x):
    def outer(i, y):
        return lax.fori_loop(0, i, lambda j, z: z.at[j].add(x[i]), y)

    return lax.fori_loop(0, 5, outer, x)


cases.add("scan", rnn, floats(9, 6), floats(6, 6) / 2)
cases.add(
    "scan gradient",
    jax.grad(lambda *a: rnn(*a)[0].sum(), 1),
    floats(4, 6),
    floats(6, 6) / 2,
)
cases.add(
    "reverse",
    lambda x: lax.scan(lambda c, x: (c + x, c), 0.0, x, reverse=True),
    floats(5),
)
for n in [1, 27]:
    cases.add(f"while {n}", collatz, np.int32(n))
cases.add("batched while", jax.vmap(collatz), np.int32([6, 1, 7]))
cases.add("nested", nested, floats(5))
for index in [-1, 0, 1, 2, 5]:
    cases.add(
        f"case {index}",
        lambda i, x: lax.switch(i, [jnp.sin, jnp.cos, lambda x: x], x),
        np.int32(index),
        floats(3),
    )
twice = jax.jit(lambda x: 2 * x)
cases.add("calls", lambda x: twice(twice(x)), floats(3))
cases.add("composite", lax.composite(lambda x: x * jnp.tanh(x), "acme.act"), floats(3))
cases.add("search", jnp.searchsorted, np.sort(floats(9)), floats(4))
cases.check()
