# Gather and scatter in their general forms.
# RUN: %python %s

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from harness.jax_cases import Cases, floats, integers

cases = Cases()

x, i, j = floats(5, 6, 4), integers(-3, 8, 2, 3), integers(-3, 8, 2, 3)
for mode in ["clip", "fill"]:
    cases.add(f"rows {mode}", lambda x, i, m=mode: x.at[i].get(mode=m), x, i)
    cases.add(
        f"apart {mode}", lambda x, i, j, m=mode: x.at[i, :, j].get(mode=m), x, i, j
    )
cases.add("middle", lambda x, i: x[:, i], x, i)
cases.add(
    "along", lambda x, i: jnp.take_along_axis(x, i, 1), x, integers(0, 6, 5, 2, 4)
)
cases.add("no indices", lambda x, i: x[i], x, integers(0, 5, 0))
cases.add(
    "batched windows",
    jax.vmap(lambda x, i: lax.dynamic_slice(x, (i[0], i[1]), (3, 2))),
    x,
    integers(-1, 7, 5, 2),
)
numbers = lax.GatherDimensionNumbers((0, 2), (1,), (2, 1))
cases.add(
    "interleaved",
    lambda x, i: lax.gather(x, i, numbers, (4, 1, 2), mode="clip"),
    x,
    integers(0, 9, 3, 2, 2, dtype="uint8"),
)

for method in ["add", "subtract", "multiply", "max", "min"]:
    cases.add(
        f"scatter {method}",
        lambda x, i, y, m=method: getattr(x.at[i, 1:3], m)(y),
        x,
        i,
        floats(2, 3, 2, 4),
    )
cases.add(
    "set", lambda x, i, y: x.at[:, i].set(y), x, np.int32([4, 9, 0]), floats(5, 3, 4)
)
cases.add("apply", lambda x, i: x.at[i].apply(jnp.sin), x, np.int32([1, 1, 3]))
cases.add("set one", lambda x, i: x.at[i, 2, i].set(7), x, np.int32(3))
cases.add("batched", jax.vmap(lambda x, i: x.at[i].add(1)), x, integers(0, 8, 5, 3))
cases.add("bincount", lambda i: jnp.bincount(i, length=6), integers(0, 7, 40))
cases.add("gradient", jax.grad(lambda x, i: jnp.sin(x[i]).sum()), x, i)
cases.check()
