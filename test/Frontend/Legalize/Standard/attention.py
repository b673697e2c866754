# Attention's masks and caches, against ONNX Runtime.
# REQUIRES: python-package
# RUN: %python %s
import numpy as np

from harness.beside import Cases

for dynamic in False, True:
    cases = Cases(24, dynamic)
    q = cases.random([3, 4, 3, 8], free=[0, 2])
    k, v, past = (cases.random([3, 2, 6, 8], free=[0, 2]) for _ in range(3))

    # The last sequence has fewer keys than queries, so its first ones see none.
    lengths = cases.given([6, 4, 1], "int64", free=[0])
    stale = cases.feeds[k].copy()
    stale[1, :, 4:] = np.nan
    for causal in 0, 1:
        keys = cases.given(stale, free=[0, 2])
        cases.case("Attention", q, keys, v, "", "", "", lengths, is_causal=causal)
        cases.case("Attention", q, k, v, "", past, past, count=3, is_causal=causal)

    # The first query sees no key, and with is_causal neither does the second.
    allowed = np.array([[0] * 6, [0, 0, 1, 1, 0, 1], [1, 0, 1, 1, 1, 0]], bool)
    for values in allowed, np.where(allowed, 0.5, -np.inf).astype("float32"):
        mask = cases.given(values, free=[0, 1])
        cases.case("Attention", q, k, v, mask, softcap=2.0)
        cases.case("Attention", q, k, v, mask, is_causal=1, scale=0.3)

    flat = [cases.random([3, 5, width], free=[0, 1]) for width in (16, 8, 6)]
    cases.case("Attention", *flat, q_num_heads=4, kv_num_heads=2, is_causal=1)
    cases.check()
