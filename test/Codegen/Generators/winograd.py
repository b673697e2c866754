# Convolutions by Winograd's transform, at sizes that its tiles do not divide.
# Each result is judged by its own window, whatever the rest of its tile holds.
# REQUIRES: python-package
# RUN: %python %s
import tempfile
from pathlib import Path

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view

import onnxcc
from harness import tools
from harness.graphs import Graph
from harness.kernels import runnable_cpus

rng = np.random.default_rng(0)


def convolve(x, w, pads):
    rank = w.ndim - 2
    x = np.pad(
        np.float64(x), [(0, 0), (0, 0), *zip(pads[:rank], pads[rank:], strict=True)]
    )
    windows = sliding_window_view(x, w.shape[2:], range(2, x.ndim))
    summed = [1, *range(x.ndim, windows.ndim)], range(1, w.ndim)
    return np.moveaxis(np.tensordot(windows, np.float64(w), summed), -1, 1)


def draw_inputs(shape):
    """Images with an even half, so that both kinds of tile share a task."""
    yield rng.normal(size=shape)
    yield np.zeros(shape)
    pixels = [shape[0], 1, *shape[2:]]
    is_left = np.arange(shape[-1]) < (shape[-1] + 1) // 2
    for scale in 1, 1e-25:
        holes = rng.random(pixels) < 0.85
        yield np.where(holes & is_left, 0, rng.normal(size=shape) * scale)
    for outlier in 1e3, 1e7, -3.4e38, np.inf, np.nan:
        is_outlier = rng.random(shape) < 0.03 / shape[1]
        yield np.where(is_outlier & is_left, outlier, rng.normal(size=shape))
    yield rng.normal(size=shape) * 10.0 ** rng.integers(-20, 20, pixels)


def check_result(y, x, w, bias, pads):
    bias = bias.reshape(-1, *[1] * (w.ndim - 2))
    expected = convolve(x, w, pads) + bias
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(y[~finite], expected[~finite])
    # The rounding of a sum of as many random terms, and of the bias.
    window = np.sqrt(convolve(np.float64(x) ** 2, np.ones_like(w[:1]), pads))
    bound = 1e-4 * window * w.std() + np.where(window == 0, 0, 1e-7 * np.abs(bias))
    assert (np.abs(y - expected) <= bound)[finite].all()


def compile_all(graph, count):
    """A session for each CPU and thread count. `count` kernels are Winograd's."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        onnx.save(graph.model(), file)
        for cpu in runnable_cpus():
            flags = "--explain", "--verify-each", f"--cpu={cpu}"
            kernels = tools.call("onnx-translate", file, *flags)
            assert kernels.count("<winograd") == count
            library = onnxcc.compile(file, file.with_suffix(".so"), cpu=cpu)
            for threads in 1, 3:
                options = onnxcc.SessionOptions(intra_op_num_threads=threads)
                yield onnxcc.InferenceSession(library.read_bytes(), options)


CASES = [
    ([1, 64, 28, 28], 64, [3, 3], [1, 1, 1, 1]),
    ([2, 44, 27, 30], 70, [3, 3], [0, 0, 0, 0]),
    ([1, 160, 14, 13], 100, [3, 3], [0, 1, 2, 1]),
    ([1, 48, 25, 25], 64, [5, 5], [2, 2, 2, 2]),
    ([1, 96, 17, 19], 96, [1, 7], [0, 3, 0, 3]),
    ([1, 128, 301], 80, [3], [1, 1]),
    ([1, 64, 203], 64, [11], [5, 5]),
    ([2, 70, 96], 100, [9], [0, 0]),
    ([1, 48, 150], 96, [31], [30, 0]),
    ([1, 70, "w"], 100, [9], [4, 4]),
    ([1, 104, "w"], 96, [3], [1, 1]),
    (["n", 64, "h", "w"], 72, [3, 3], [1, 1, 1, 1]),
]
graph, parts = Graph(), {}
for shape, filters, window, pads in CASES:
    w = np.float32(rng.uniform(-0.1, 0.1, [filters, shape[1], *window]))
    bias = np.float32(rng.normal(size=filters))
    x = graph.input(shape)
    graph.output(
        graph.node("Conv", x, graph.constant(w), graph.constant(bias), pads=pads)
    )
    parts[x] = w, bias, pads
sessions = list(compile_all(graph, len(CASES)))

shapes = [
    [{"n": 2, "h": 23, "w": 37}.get(size, size) for size in case[0]] for case in CASES
]
sets = list(zip(*map(draw_inputs, shapes), strict=True))
sets.append([*sets[0][:-1], rng.normal(size=(1, 64, 1, 2))])
with np.errstate(all="ignore"):
    for arrays in sets:
        feeds = dict(zip(parts, map(np.float32, arrays), strict=True))
        results = [session.run(None, feeds) for session in sessions]
        for alone, shared in zip(results[::2], results[1::2], strict=True):
            for name, y, other in zip(parts, alone, shared, strict=True):
                check_result(y, feeds[name], *parts[name])
                np.testing.assert_array_equal(y, other)

# One filter of whole numbers is enough to keep the direct method, and its sums exact.
w = np.float32(rng.normal(size=(64, 64, 3, 3)))
w[5] = rng.integers(-9, 9, w[5].shape)
graph, x = Graph(), np.float32(rng.integers(0, 256, (1, 64, 28, 28)))
name = graph.input(x.shape)
graph.output(graph.node("Conv", name, graph.constant(w)))
for session in compile_all(graph, 0):
    y = session.run(None, {name: x})[0]
    np.testing.assert_array_equal(y[:, 5], convolve(x, w, [0] * 4)[:, 5])

# The tiles of a dilated filter interleave. With few results, a large one is direct.
for shape, taps, dilations, sizes in [
    ([1, 64, 33, 29], [3, 3], [3, 2], [(1, 64, 33, 29)]),
    ([1, 64, "n"], [7], [3], [(1, 64, n) for n in (1, 5, 200)]),
    ([1, 64, "n"], [11], [5], [(1, 64, n) for n in (1, 7, 203)]),
    (["n", 200, "h", "w"], [3, 3], [1, 1], [(1, 200, 5, 4), (2, 200, 13, 15)]),
]:
    w = np.float32(rng.uniform(-0.1, 0.1, [shape[1], shape[1], *taps]))
    spread = np.zeros([*w.shape[:2], *(np.subtract(taps, 1) * dilations + 1)], "f")
    spread[(..., *(slice(None, None, step) for step in dilations))] = w
    pads = [size // 2 for size in spread.shape[2:]] * 2
    graph = Graph()
    name = graph.input(shape)
    graph.output(
        graph.node("Conv", name, graph.constant(w), pads=pads, dilations=dilations)
    )
    for session in compile_all(graph, 1):
        for size in sizes:
            x = np.float32(rng.normal(size=size))
            # This sends its tiles the direct way.
            x[0, 0].flat[0] = 300
            found = session.run(None, {name: x})[0]
            window = convolve(x**2, spread[:1] != 0, pads) ** 0.5
            error = np.abs(found - convolve(x, spread, pads))
            assert (error <= 1e-4 * window * w.std()).all()
