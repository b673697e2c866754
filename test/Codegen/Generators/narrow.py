# Weights that fit 16 bits exactly take half the room, and no result changes.
# REQUIRES: python-package
# RUN: %python %s
import tempfile
from pathlib import Path

import numpy as np

import onnxcc
from harness.graphs import Graph
from harness.kernels import runnable_cpus

rng = np.random.default_rng(0)
SIZE = 600


def compile_product(weights, rows, cpu, file):
    graph = Graph()
    graph.output(
        graph.node("MatMul", graph.input([rows, SIZE]), graph.constant(weights))
    )
    return onnxcc.InferenceSession(onnxcc.compile(graph.model(), file, cpu=cpu))


# Every finite half, the subnormal ones too.
halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
halves = np.resize(np.float32(halves[np.isfinite(halves)]), (SIZE, SIZE + 7))
brains = np.float32(rng.normal(size=halves.shape))
brains = (brains.view(np.uint32) & 0xFFFF0000).view(np.float32)
cases = [(halves, True), (brains, True)]
for odd in 2.0**-25, 65536.0, 1 + 2.0**-11, np.nan:
    cases.append((halves.copy(), False))
    cases[-1][0][-1, -1] = odd

with tempfile.TemporaryDirectory() as folder:
    for number, (weights, fits) in enumerate(cases):
        builds = [("n", cpu) for cpu in runnable_cpus()] + [
            (20, "native"),
            (1, "native"),
        ]
        for rows, cpu in builds if fits else builds[:1]:
            file = Path(folder, f"{number}-{rows}-{cpu}.so")
            session = compile_product(weights, rows, cpu, file)
            # That CPU cannot widen halves.
            is_narrow = fits and not (weights is halves and cpu == "x86-64-v2")
            assert (file.stat().st_size < weights.nbytes) == is_narrow, file
            for count in (1, 5, 6, SIZE) if rows == "n" else [rows]:
                picks = np.eye(SIZE, dtype=np.float32)[-count:]
                found = session.run(None, {"input_0": picks})[0]
                np.testing.assert_array_equal(found[:, :-1], weights[-count:, :-1])
                np.testing.assert_array_equal(found[-1], weights[-1])
