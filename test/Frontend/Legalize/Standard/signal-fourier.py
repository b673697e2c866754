# Transforms of symbolic and of prime lengths, against NumPy.
# RUN: %python %s
import numpy as np
from numpy.testing import assert_allclose

import onnxcc
from harness.graphs import Graph

rng = np.random.default_rng(0)
for declared, lengths in ("n", [1, 2, 3, 8, 100, 257, 1 << 16]), (2 * 67, [2 * 67]):
    graph = Graph()
    name = graph.input([3, declared, 2], "float64")
    for inverse in 0, 1:
        graph.output(graph.node("DFT", name, inverse=inverse))
    session = onnxcc.InferenceSession(graph.model())
    for length in lengths:
        x = rng.standard_normal((3, length, 2))
        for y, transform in zip(
            session.run(None, {name: x}), (np.fft.fft, np.fft.ifft), strict=True
        ):
            assert_allclose(y @ [1, 1j], transform(x @ [1, 1j]), atol=1e-10)
