# Trees, dropped arguments, symbolic sizes and several platforms.
# RUN: %python %s
import jax
import jax.numpy as jnp
import numpy as np
from jax import export

import onnxcc


def function(unused, weights, x, *, scale):
    y = jnp.tanh(x @ weights["w"]) * scale
    y = jax.lax.platform_dependent(y, cpu=jnp.negative, default=jnp.exp)
    return {"y": y, "best": (y.argmax(-1),)}


rng = np.random.default_rng(0)
weights = {"w": rng.normal(size=(4, 3)).astype("f"), "spare": np.ones(2, "f")}
for rows in "5", "batch":
    spec = jax.ShapeDtypeStruct(export.symbolic_shape(f"{rows}, 4"), "f")
    exporter = export.export(jax.jit(function), platforms=["cuda", "cpu", "tpu"])
    compiled = onnxcc.from_jax(exporter(1, weights, spec, scale=2.0))
    x = rng.normal(size=(5, 4)).astype("f")
    ours, theirs = (f(7, weights, x, scale=0.5) for f in (compiled, function))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), ours, theirs)

with np.testing.assert_raises_regex(
    onnxcc.InvalidArgument, "not those that were exported"
):
    compiled(7, weights, x)
