# Masks of every kind give the same results whether or not their keys are skipped.
# REQUIRES: python-package
# RUN: %python %s
import tempfile
from pathlib import Path

import numpy as np
import onnx

import onnxcc
from harness import tools
from harness.graphs import Graph
from harness.kernels import runnable_cpus

rng = np.random.default_rng(0)
np.seterr(all="ignore")
LOWEST = np.finfo(np.float32).min


def weigh(graph, scores, v):
    return graph.node("MatMul", graph.node("Softmax", scores), v)


def weigh_by_parts(graph, scores, v):
    last = graph.constant([-1], "int64")
    below = graph.node("Sub", scores, graph.node("ReduceMax", scores, last))
    powers = graph.node("Exp", below)
    weights = graph.node("Div", powers, graph.node("ReduceSum", powers, last))
    return graph.node("Einsum", weights, v, equation="bhmn,bhnd->bhmd")


def compile_all(mask_shape, dtype, apply, weigh=weigh):
    graph = Graph()
    q = graph.input(["b", 3, "m", 16])
    k, v = (graph.input(["b", 3, "n", 16]) for _ in range(2))
    scores = graph.node("MatMul", q, graph.node("Transpose", k, perm=[0, 1, 3, 2]))
    scores = apply(graph, scores, graph.input(mask_shape, dtype))
    graph.output(weigh(graph, scores, v))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        onnx.save(graph.model(), file)
        assert "skips masked keys" in tools.call("onnx-translate", file, "--explain")
        return [onnxcc.InferenceSession(file, cpu=cpu) for cpu in runnable_cpus()]


def draw_operands(m, n):
    q, k, v = (np.float32(rng.normal(size=(2, 3, size, 16))) for size in (m, n, n))
    yield q, k, v
    # A score that is large enough outweighs a finite mask. It has one large term,
    # since several might cancel.
    loud = k.copy()
    loud[:, :, -1, 5] = 1e6 * np.sign(q[:, :, 0, 5])
    loud[:, :, 0] = -loud[:, :, -1]
    yield q, loud, v
    # A weight of zero does not hide a NaN.
    for place in 1, 2:
        operands = [q, k.copy(), v.copy()]
        operands[place][0, 1, -1, 3] = np.nan
        yield operands


def draw_masks(m, n):
    i, j = np.ogrid[:m, :n]
    yield j <= i + n - m
    yield (j <= i) & (j > i - 40)
    yield (j < 50) & (i >= 0)
    yield (j > n - 20) & (i >= 0)
    # Some rows are masked whole.
    yield (j < 70) & (i < m // 2)
    yield (j == n - 2) | (j == i)
    # Later rows see nothing in the earlier rows' last block.
    yield np.where(i < 3, (j > 64) & (j < 70), j == 1)


def check(sessions, apply, make_mask):
    for m, n in (200, 200), (9, 1100), (1, 130), (70, 40):
        for keeps in draw_masks(m, n):
            mask = make_mask(np.broadcast_to(keeps, (2, 1, m, n)))
            for q, k, v in draw_operands(m, n):
                scores = apply(q @ k.swapaxes(2, 3), mask)
                powers = np.exp(scores - scores.max(3, keepdims=True))
                expected = powers / powers.sum(3, keepdims=True) @ v
                for session in sessions:
                    names = [value.name for value in session.get_inputs()]
                    feeds = dict(zip(names, (q, k, v, mask), strict=True))
                    found = session.run(None, feeds)[0]
                    np.testing.assert_allclose(found, expected, atol=2e-3)


def scale(graph, scores, factor):
    return graph.node("Mul", scores, graph.constant(factor, "float32"))


for rows, factor, spelling in ("m", 0.25, weigh), (1, -0.25, weigh_by_parts):
    sessions = compile_all(
        ["b", 1, rows, "n"],
        "float32",
        lambda g, scores, mask, f=factor: g.node("Add", scale(g, scores, f), mask),
        spelling,
    )
    for low in -1e4, LOWEST, -np.inf:
        check(
            sessions,
            lambda scores, mask, f=factor: scores * np.float32(f) + mask,
            lambda keeps, low=low, end=None if rows == "m" else 1: np.float32(
                np.where(keeps[:, :, :end], 0, low)
            ),
        )

check(
    compile_all(
        ["b", 1, "m", "n"],
        "bool",
        lambda g, scores, mask: g.node(
            "Where", mask, g.node("Tanh", scores), g.constant(LOWEST)
        ),
    ),
    lambda scores, mask: np.where(mask, np.tanh(scores), LOWEST),
    np.ascontiguousarray,
)
