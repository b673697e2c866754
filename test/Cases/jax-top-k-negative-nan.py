# top_k orders floats totally: a NaN with its sign bit set is the least, and 0
# is above -0.
# RUN: %python %s
import numpy as np
from jax import lax

from harness.jax_cases import Cases

cases = Cases()
cases.add("negative NaN", lambda x: lax.top_k(x, 2), np.float32([1, -np.nan, 7, 4]))
odd = [-0.0, -np.nan, 0, -np.inf, np.nan, 2, np.inf, -0.0, -1]
for dtype in "float32", "float16":
    cases.add(dtype, lambda x: lax.top_k(x, 9), np.array(odd, dtype))
cases.check()
