# The gradients of poolings by the maximum and the minimum.
# RUN: %python %s
import jax
import numpy as np
from jax import lax

from harness.jax_cases import Cases, floats, integers

cases = Cases()


def add(x, window, strides, padding, shapes=(), pick=lax.max, start=-np.inf):
    def loss(x):
        return (lax.reduce_window(x, start, pick, window, strides, padding) ** 2).sum()

    cases.add(f"{window} {strides} {padding}", jax.grad(loss), x, shapes=shapes)


add(floats(2, 6, 7, 3), (1, 2, 2, 1), (1, 2, 2, 1), "VALID", ["n, _, _, _"])
add(floats(2, 7, 7), (1, 3, 3), (1, 2, 2), "SAME")
add(floats(9, 8), (5, 4), (1, 2), "SAME", pick=lax.min, start=np.inf)
add(floats(5), (2,), (1,), [(1, 1)])
# The first of equal elements is the one.
add(integers(1, 3, 6, 6).astype("float32"), (3, 2), (1, 1), "VALID")
cases.check()
