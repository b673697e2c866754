# dot_general and convolution, with their axes in any order.
# RUN: %python %s

import jax
import jax.numpy as jnp
from jax import lax

from harness.jax_cases import Cases, floats, integers

cases = Cases()

for equation, left, right in [
    ("ij,jk->ik", (5, 19), (19, 33)),
    ("ji,kj->ik", (19, 5), (33, 19)),
    ("bqhd,bkhd->bhqk", (2, 5, 3, 8), (2, 7, 3, 8)),
    ("abcd,dbe->ace", (2, 3, 4, 5), (5, 3, 6)),
    ("i,i->", (9,), (9,)),
    ("ij,j->i", (4, 9), (9,)),
    ("bi,bj->bij", (2, 3), (2, 4)),
    ("ij,jk->ik", (3, 0), (0, 2)),
]:
    cases.add(
        equation,
        lambda x, y, e=equation: jnp.einsum(e, x, y),
        floats(*left),
        floats(*right),
    )
cases.add(
    "int8",
    lambda x, y: lax.dot(x, y, preferred_element_type="int32"),
    integers(-128, 128, 3, 40, dtype="int8"),
    integers(-128, 128, 40, 5, dtype="int8"),
)
cases.add(
    "bfloat16",
    lambda x, y: lax.dot(x, y, preferred_element_type="float32"),
    floats(3, 8, dtype=jnp.bfloat16),
    floats(8, 5, dtype=jnp.bfloat16),
)

NHWC = ("NHWC", "HWIO", "NHWC")
for kernel, strides, padding, options in [
    ((3, 3, 6, 8), (1, 1), "SAME", {}),
    ((3, 2, 6, 8), (2, 3), ((2, 0), (-1, 1)), {}),
    ((3, 3, 6, 8), (1, 2), "VALID", {"rhs_dilation": (2, 1)}),
    ((3, 3, 6, 8), (1, 2), ((2, 1), (0, 3)), {"lhs_dilation": (2, 3)}),
    ((3, 3, 2, 9), (1, 1), "SAME", {"feature_group_count": 3}),
    ((3, 3, 1, 6), (2, 2), "SAME", {"feature_group_count": 6}),
    ((2, 2, 6, 4), (1, 1), "VALID", {"batch_group_count": 2}),
    ((9, 3, 6, 2), (1, 1), "VALID", {}),
]:
    cases.add(
        f"convolution {kernel} {options}",
        lambda x, w, s=strides, p=padding, o=options: lax.conv_general_dilated(
            x, w, s, p, dimension_numbers=NHWC, **o
        ),
        floats(4, 7, 8, 6),
        floats(*kernel),
    )
cases.add(
    "odd layout",
    lambda x, w: lax.conv_general_dilated(
        x, w, (2,), "SAME", dimension_numbers=("WCN", "IWO", "CNW")
    ),
    floats(9, 3, 2),
    floats(3, 4, 5),
)
cases.add(
    "gradients",
    jax.grad(lambda x, w: jnp.sin(lax.conv(x, w, (2, 2), "SAME")).sum(), (0, 1)),
    floats(2, 3, 6, 6),
    floats(4, 3, 3, 3) / 4,
)

z = floats(3, 8) + 1j * floats(3, 8)
cases.add("complex", lambda z: (z * z + z / (z + 3), abs(z), z.imag, jnp.exp(z)), z)
cases.add("fft", lambda z: (jnp.fft.fft(z), jnp.fft.ifft2(z), jnp.fft.irfft(z)), z)
cases.add("rfft", lambda x: (jnp.fft.rfft(x), jnp.fft.rfft2(x)), floats(4, 6))
cases.check()
