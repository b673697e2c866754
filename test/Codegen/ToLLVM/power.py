# Vectors of powers and sines are within 1 ulp, also beside lanes that call libm.
# RUN: %python %s
import numpy as np

import onnxcc
from harness.graphs import Graph
from harness.kernels import runnable_cpus

np.seterr(all="ignore")
rng = np.random.default_rng(0)
edges = np.float32(
    [0, -0.0, 1, -1, 2, -2, 0.5, 3, 9, 1e-45, 3e38, np.inf, -np.inf, np.nan]
)
pairs = [
    [grid.ravel() for grid in np.meshgrid(edges, edges)],
    [np.exp(rng.uniform(-100, 88, 9999)), rng.normal(0, 1, 9999)],
    [1 + rng.normal(0, 1e-4, 9999), rng.normal(0, 1e5, 9999)],
    [np.arange(9999) ** 2 * np.pi / 2, np.zeros(9999)],
]
x, y = np.concatenate(pairs, 1).astype("float32")
graph = Graph()
names = graph.input(["n"]), graph.input(["n"])
graph.output(graph.node("Pow", *names))
for op in "Sin", "Cos", "Atan":
    graph.output(graph.node(op, names[0]))
wide = x.astype(float)
exact = np.float32([wide**y, np.sin(wide), np.cos(wide), np.arctan(wide)])
for cpu in runnable_cpus():
    session = onnxcc.InferenceSession(graph.model(), cpu=[cpu])
    results = np.array(session.run(None, dict(zip(names, (x, y), strict=True))))
    is_number = ~np.isnan(exact)
    np.testing.assert_array_equal(~np.isnan(results), is_number)
    distances = results.view("int32").astype(int) - exact.view("int32")
    assert np.abs(distances[is_number]).max() <= 1, cpu
