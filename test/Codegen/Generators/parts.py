# Sequential algorithms and whole reductions have tasks for many threads, and give the
# same bits on any number.
# REQUIRES: python-package
# RUN: %python %s
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx

from harness import tools
from harness.beside import Cases


@contextmanager
def check_and_profile(cases):
    """Gives a library that was built with `--profile`, and its inputs."""
    cases.check_kernels(["native"])
    with tempfile.TemporaryDirectory() as folder:
        file, inputs = Path(folder, "model.onnx"), Path(folder, "inputs.npz")
        onnx.save(cases.model(), file)
        np.savez(inputs, **cases.feeds)
        yield tools.compile_model(file, Path(folder, "model.so"), ["--profile"]), inputs


def add_forest(g):
    trees = 24
    g.case(
        "ai.onnx.ml.TreeEnsembleRegressor",
        g.random([300, 4], free=[0]),
        n_targets=1,
        nodes_treeids=np.repeat(range(trees), 3),
        nodes_nodeids=[0, 1, 2] * trees,
        nodes_featureids=np.repeat(np.arange(trees) % 4, 3),
        nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"] * trees,
        nodes_values=g.draw([3 * trees]).tolist(),
        nodes_truenodeids=[1, 0, 0] * trees,
        nodes_falsenodeids=[2, 0, 0] * trees,
        target_treeids=np.repeat(range(trees), 2),
        target_nodeids=[1, 2] * trees,
        target_ids=[0, 0] * trees,
        target_weights=g.draw([2 * trees]).tolist(),
    )


def build(dynamic):
    g = Cases(dynamic=dynamic)

    def indices(limit, shape):
        return g.given(g.rng.integers(-limit, limit, shape), free=[0])

    rows = g.random([37, 3000], free=[0, 1])
    for k in 5, 3000:
        g.case("TopK", rows, g.constant([k]), count=2)
    for axis in 0, 1:
        g.case("CumSum", rows, g.constant(axis), reverse=axis)
        places = indices(37, [37, 3000])
        g.case("ScatterElements", rows, places, rows, axis=axis, reduction="max")
    table, updates = g.random([50, 256]), g.random([3000, 256], free=[0])
    for reduction in "add", "max":
        g.case("ScatterND", table, indices(50, [3000, 1]), updates, reduction=reduction)
    g.case(
        "NonMaxSuppression",
        g.random([2, 900, 4], free=[1]),
        g.random([2, 9, 900], free=[2]),
        g.constant([20]),
        g.constant([0.5], "float32"),
    )
    add_forest(g)
    long = g.given(np.abs(g.draw([3, 401, 1003])), free=[1, 2])
    for operator in "ReduceMean", "ReduceMax":
        g.case(operator, long, within=1e-4)
        g.case(operator, long, g.constant([1, 2]), within=1e-4)
    return g


for dynamic in False, True:
    cases = build(dynamic)
    with check_and_profile(cases) as (library, inputs):
        spans = tools.trace(library, inputs, threads=8)
    for node in cases.model().graph.node:
        if node.op_type != "Identity":
            own = [s["args"] for s in spans if f'"{node.name}"' in s["args"]["nodes"]]
            assert max(args["tasks"] for args in own) >= 4, (node.name, own)


# Maps and rows are cut finer for many threads than for two, once their operands are
# spread over those threads' caches.
def build_small(dynamic):
    g = Cases(dynamic=dynamic)
    g.case("Exp", g.random([300, 1000], free=[0]))
    for shape in [77, 500], [3, 12001], [38500]:
        g.case("Neg", g.random(shape, free=[0]))
    g.case("Add", g.random([77, 500], free=[0, 1]), g.random([500]))
    g.case("Transpose", g.random([333, 130], free=[1]))
    g.case("Softmax", g.random([45, 300], free=[0]))
    return g


for dynamic in False, True:
    cases = build_small(dynamic)
    with check_and_profile(cases) as (library, inputs):
        few, many = (tools.trace(library, inputs, threads) for threads in (2, 16))
        for one, other in zip(few, many, strict=True):
            counts = one["args"]["tasks"], other["args"]["tasks"]
            assert counts[0] >= 16 or counts[1] >= 2 * counts[0], (one, other)
        results = [
            tools.run_library(library, cases.model().graph, inputs, threads)
            for threads in (1, 16)
        ]
    for alone, shared in zip(*results, strict=True):
        np.testing.assert_array_equal(alone, shared)
