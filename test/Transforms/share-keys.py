# A decoder's attention, as PyTorch exports it, copies its cache only into the outputs.
# REQUIRES: python-package
# RUN: %python %s
import tempfile
from pathlib import Path

import numpy as np
import onnx

from harness import tools
from harness.beside import Cases


def build(groups, members, past, length, dynamic, mask_heads=1, shows_weights=False):
    g, heads, total = Cases(dynamic=dynamic), groups * members, past + length

    def extend():
        fresh = g.random([2, length, groups, 16], free=[0, 1])
        cache = g.node(
            "Concat",
            g.random([2, groups, past, 16], free=[0, 2]),
            g.node("Transpose", fresh, perm=[0, 2, 1, 3]),
            axis=2,
        )
        g.expect(cache)
        repeated = g.node(
            "Expand",
            g.node("Unsqueeze", cache, g.constant([2])),
            g.constant([1, 1, members, 1, 1]),
        )
        return g.node("Reshape", repeated, g.constant([0, heads, -1, 16]))

    def scale(x):
        return g.node("Mul", x, g.constant(0.5, "float32"))

    q = g.random([2, heads, length, 16], free=[0, 2])
    k = g.node("Transpose", extend(), perm=[0, 1, 3, 2])
    mask = g.random([2, mask_heads, length, total], free=[0, 2, 3])
    weights = g.node(
        "Softmax", g.node("Add", g.node("MatMul", scale(q), scale(k)), mask)
    )
    g.expect(g.node("MatMul", weights, extend()))
    if shows_weights:
        g.expect(weights)
    return g


for case in [
    build(2, 3, 70, 1, dynamic=True),
    build(2, 3, 0, 19, dynamic=True),
    build(1, 4, 5, 3, dynamic=False, mask_heads=4),
    build(3, 2, 9, 7, dynamic=True, mask_heads=6, shows_weights=True),
    build(3, 1, 40, 2, dynamic=True),
]:
    case.check_kernels(["native"])

with tempfile.TemporaryDirectory() as folder:
    file, library = Path(folder, "model.onnx"), Path(folder, "model.so")
    case = build(2, 3, 1000, 1, dynamic=True)
    onnx.save(case.model(), file)
    np.savez(inputs := Path(folder, "inputs.npz"), **case.feeds)
    spans = tools.trace(tools.compile_model(file, library, ["--profile"]), inputs)
    # Each of two caches is read and written, and then read by its product.
    cache_bytes = 2 * 2 * 1000 * 16 * 4
    assert 6 < sum(span["args"]["bytes"] for span in spans) / cache_bytes < 7.5

# The standard's Attention repeats heads in the same way.
g = Cases(opset=23, dynamic=True)
operands = [g.random([2, heads, 37, 8], free=[0, 2]) for heads in (6, 2, 2)]
g.case("Attention", *operands, is_causal=1)
g.check_kernels(["native"])
