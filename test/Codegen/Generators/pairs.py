# Products in pairs of terms. Each result is judged by its own terms, whatever else
# its row and its column hold. A schedule names the generator, so any CPU runs it.
# REQUIRES: python-package
# RUN: %python %s
import re
import tempfile
from pathlib import Path

import numpy as np
import onnx

import onnxcc
from harness import tools
from harness.graphs import Graph
from harness.kernels import runnable_cpus

rng = np.random.default_rng(0)
folder = tempfile.TemporaryDirectory()
file, text_file = Path(folder.name, "model.onnx"), Path(folder.name, "model.mlir")


def compile_all(graph, count, generator="pairs"):
    """A session for each CPU, on one thread and then on three."""
    onnx.save(graph.model(), file)
    for cpu in runnable_cpus()[:2]:
        flags = "--emit=schedule", "--no-winograd", f"--cpu={cpu}"
        text = tools.call("onnx-translate", file, *flags)
        text, found = re.subn(r"<contraction.*?>", f"<{generator}>", text)
        assert found == count
        text_file.write_text(text)
        library = tools.compile_model(
            text_file, file.with_suffix(".so"), ["--verify-each"]
        )
        for threads in 1, 3:
            options = onnxcc.SessionOptions(intra_op_num_threads=threads)
            yield onnxcc.InferenceSession(library.read_bytes(), options)


def run_all(sessions, feeds):
    """The results on each CPU, which the threads do not change."""
    for alone, shared in zip(sessions[::2], sessions[1::2], strict=True):
        results = alone.run(None, feeds)
        for y, other in zip(results, shared.run(None, feeds), strict=True):
            np.testing.assert_array_equal(y, other)
        yield results


def check_result(y, x, w):
    x, w = np.float64(x), np.float64(w)
    expected = np.einsum("ik,kj->ij", x, w)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(y[~finite], expected[~finite])
    bound = 3e-6 * np.einsum("ik,kj->ij", np.abs(x), np.abs(w)) + 1e-43
    assert (np.abs(y - expected) <= bound)[finite].all()


def draw_weights(terms, columns):
    def draw():
        return rng.normal(size=(terms, columns)) / terms

    yield draw()
    yield np.abs(draw())
    yield draw() * 10.0 ** rng.integers(-4, 1, (terms, 1))
    yield draw() * 10.0 ** rng.integers(-25, 1, columns)
    # The first half of the terms is dead, or counts only in some columns.
    is_first = (np.arange(terms) < terms // 2)[:, None]
    yield np.where(is_first, 0, draw())
    yield np.where(is_first == (np.arange(columns) % 2 == 0), 0, draw())
    yield np.where(rng.random((terms, columns)) < 0.7, 0, draw())
    odd = draw()
    odd[:, 1], odd[3, 2], odd[5, -1] = 0, np.inf, np.nan
    yield odd


def draw_rows(terms):
    def draw():
        return rng.normal(size=terms)

    yield from (draw(), np.zeros(terms), np.ones(terms), 100 + draw())
    yield from (draw() * scale for scale in (1e-30, 1e-12, 1e12, 1e30))
    yield np.maximum(draw() - 1.5, 0)
    yield draw() * 10.0 ** rng.integers(-6, 6, terms)
    for scale in 1e7, 1e25:
        yield draw() * np.where(np.arange(terms) < terms // 2, scale, 1)
    for outlier in 100, 1e7, -3.4e38, np.inf, np.nan:
        yield np.where(np.arange(terms) == rng.integers(terms), outlier, draw())
    for apart in 4, 8, 16:
        yield np.where(np.isin(np.arange(terms), [1, 1 + apart]), 1e4, draw())


# Less than a group, whole groups, last groups of many lengths, and two blocks.
graph, weights = Graph(), {}
for terms, columns in (11, 7), (192, 64), (215, 75), (97, 9), (94, 9), (1700, 33):
    x = graph.input(["n", terms])
    weights[x] = [*map(np.float32, draw_weights(terms, columns))]
    for w in weights[x]:
        graph.output(graph.node("MatMul", x, graph.constant(w)))
count = sum(map(len, weights.values()))
sessions = list(compile_all(graph, count))
feeds = {x: np.float32([*draw_rows(len(ws[0]))] * 3) for x, ws in weights.items()}
products = [(feeds[x], w) for x, ws in weights.items() for w in ws]
with np.errstate(all="ignore"):
    for results in run_all(sessions, feeds):
        for y, (x, w) in zip(results, products, strict=True):
            check_result(y, x, w)

# A row's results are the same in any batch, at any place.
whole = sessions[0].run(None, feeds)
for size in range(10):
    rows = slice(2 * size, 3 * size)
    part = sessions[0].run(None, {name: x[rows] for name, x in feeds.items()})
    for y, expected in zip(part, whole, strict=True):
        np.testing.assert_array_equal(y, expected[rows])

# A row that picks one term gets its weights as they are.
picks = {name: np.eye(9, x.shape[1], 2, "f") for name, x in feeds.items()}
for y, (_, w) in zip(sessions[0].run(None, picks), products, strict=True):
    if np.isfinite(w).all():
        np.testing.assert_array_equal(y, w[2:11])

# Whole numbers keep their exact sums. Usual operands are paired, and so round unlike
# a sum in their order, but about as little.
w = np.float32(rng.normal(size=(768, 96)))
w[:, 70] = rng.integers(-9, 9, 768)
x = np.float32(rng.integers(-99, 99, (40, 768)))
graph = Graph()
name = graph.input(x.shape)
graph.output(graph.node("MatMul", name, graph.constant(w)))
expected = np.float64(x) @ w
direct = next(compile_all(graph, 1, "contraction")).run(None, {name: x})[0]
for (y,) in run_all(list(compile_all(graph, 1)), {name: x}):
    np.testing.assert_array_equal(y[:, 70], expected[:, 70])
    assert (y != direct).mean() > 0.3
    assert np.linalg.norm(y - expected) < 2 * np.linalg.norm(direct - expected)

# The compiler chooses pairs where they gain: for dense floats, on a CPU with adders.
w[:, 70] = w[:, 0]
for stored, flags, generator in [
    (w, ["--cpu=znver5"], "pairs"),
    (w, ["--cpu=znver5", "--no-winograd"], "contraction"),
    (w, ["--cpu=sapphirerapids"], "contraction"),
    (w[:, :16], ["--cpu=znver5"], "contraction"),
    (np.maximum(w, 0), ["--cpu=znver5"], "contraction"),
    (np.float32(np.float16(w)), ["--cpu=znver5"], "contraction"),
]:
    graph = Graph()
    graph.output(graph.node("MatMul", graph.input(x.shape), graph.constant(stored)))
    onnx.save(graph.model(), file)
    assert f"<{generator}," in tools.call("onnx-translate", file, "--explain", *flags)

# A tile's sums must fit the registers.
text = tools.call("onnx-translate", file, "--emit=schedule", "--cpu=x86-64-v3")
edit = "<pairs, rows = 8, block = 4, depth = 1056>"
text_file.write_text(re.sub(r"<contraction.*?>", edit, text))
with np.testing.assert_raises_regex(tools.ToolError, "the tile has 8 rows"):
    tools.call("onnx-translate", text_file, "--emit=affine")

# Rows that are windows, results that are padded, and the stages of a chain.
graph = Graph()
y = name = graph.input(["n", 24, "h", "w"])
for shape, options in [
    ([64, 24, 3, 3], {"strides": [2, 2]}),
    ([144, 64, 1, 1], {}),
    ([144, 1, 3, 3], {"group": 144, "pads": [1] * 4}),
    ([40, 144, 1, 1], {}),
]:
    w = np.float32(rng.normal(size=shape) / np.prod(shape[1:]) ** 0.5)
    bias = graph.constant(np.float32(rng.normal(size=shape[0])))
    y = graph.node("Relu", graph.node("Conv", y, graph.constant(w), bias, **options))
graph.output(y)
reference = next(compile_all(graph, 3, "contraction"))
sessions = list(compile_all(graph, 3))
assert "kernel.chain" in text_file.read_text()
for size in (2, 24, 61, 47), (1, 24, 3, 3), (0, 24, 9, 9):
    feeds = {name: np.float32(rng.normal(size=size))}
    for (y,) in run_all(sessions, feeds):
        np.testing.assert_allclose(y, reference.run(None, feeds)[0], atol=1e-5)

# An epilogue takes a whole row of a panel as one vector.
graph = Graph()
name = graph.input(["n", 100])
for columns in 40, 64:

    def multiply(columns=columns):
        w = np.float32(rng.normal(size=(100, columns)) / 10)
        return graph.node("MatMul", name, graph.constant(w))

    for op in "Sigmoid", "Erf", "Sin", "Transpose":
        graph.output(graph.node(op, multiply()))
    for to in onnx.TensorProto.BOOL, onnx.TensorProto.DOUBLE:
        graph.output(graph.node("Cast", multiply(), to=to))
    other = graph.node(
        "Slice", name, *(graph.constant(np.array([i])) for i in (0, columns, 1))
    )
    graph.output(graph.node("Mul", multiply(), other))
feeds = {name: np.float32(rng.normal(size=(13, 100)))}
expected = next(compile_all(graph, 14, "contraction")).run(None, feeds)
for results in run_all(list(compile_all(graph, 14)), feeds):
    for y, other in zip(results, expected, strict=True):
        np.testing.assert_allclose(y, other, atol=1e-5)
