# The ops of StableHLO that move elements.
# RUN: %python %s

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from harness.jax_cases import Cases, floats

cases = Cases()

x = floats(3, 4, 5)
cases.add(
    "broadcast", lambda x: lax.broadcast_in_dim(x, (2, 3, 6, 4), (1, 3)), floats(3, 1)
)
cases.add("reshape", lambda x: lax.reshape(x, (10, 6), (2, 0, 1)), x)
cases.add("scalar", lambda x: (x.reshape(()), x.reshape(()).reshape(1, 1)), floats(1))
cases.add("concatenate", lambda x, y: jnp.concatenate([x, y, x], 1), x, floats(3, 0, 5))
cases.add("reverse", lambda x: lax.rev(x, (0, 2)), x)
cases.add("slice", lambda x: (x[1:, ::2, 1:4:2], x[:, 2:2]), x)
cases.add("iota", lambda x: x + lax.broadcasted_iota("float32", x.shape, 1), x)
cases.add("constants", lambda x: jnp.where(np.arange(5) % 3 == 0, x, np.uint8(200)), x)
for amounts in [(1, 2, 0), (-1, 2, 0), (0, -2, 1), (-3, -1, 2), (5, -6, 0)]:
    cases.add(
        f"pad {amounts}",
        lambda x, v, p=amounts: lax.pad(x, v, [(0, 1, 0), p, p]),
        x,
        floats(),
    )
for start in [-2, 1, 9]:
    at = np.int32(start)
    options = {"allow_negative_indices": False}
    cases.add(
        f"dynamic_slice {start}",
        lambda x, i, o=options: lax.dynamic_slice(x, (i, 0, i), (2, 4, 3), **o),
        x,
        at,
    )
    cases.add(
        f"dynamic_update_slice {start}",
        lambda x, y, i, o=options: lax.dynamic_update_slice(x, y, (i, i, 0), **o),
        x,
        floats(2, 1, 5),
        at,
    )
cases.add("barrier", lax.optimization_barrier, x)
mesh = jax.sharding.Mesh(jax.devices(), ["devices"])
sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("devices"))
cases.add("sharding", lambda x: lax.with_sharding_constraint(x + 1, sharding), x)
cases.check()
