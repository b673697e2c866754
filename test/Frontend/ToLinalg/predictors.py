# Runs of tests for one category each, as LightGBM's converter writes a set.
# RUN: %python %s
import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

SETS = [[3], [0, 1, 63], [2, 62, 64, 65, 130, 7], [-1, 4, 4.5, 5], list(range(100))]
nodes, leaves = [], []
for tree, members in enumerate(SETS):
    yes, no = len(members), len(members) + 1
    for i, member in enumerate(members):
        otherwise = no if i + 1 == len(members) else i + 1
        nodes.append((tree, i, "BRANCH_EQ", float(member), yes, otherwise, tree % 2))
    nodes += [(tree, leaf, "LEAF", 0.0, 0, 0, 0) for leaf in (yes, no)]
    leaves += [(tree, yes, tree, 1.0), (tree, no, tree, -1.0)]


def columns(prefix, names, rows):
    return dict(zip((prefix + n for n in names), zip(*rows, strict=True), strict=True))


graph = Graph()
x = graph.input(["n", 1])
fields = ["treeids", "nodeids", "modes", "values", "truenodeids", "falsenodeids"]
y = graph.node(
    "ai.onnx.ml.TreeEnsembleRegressor",
    x,
    n_targets=len(SETS),
    nodes_featureids=[0] * len(nodes),
    **columns("nodes_", [*fields, "missing_value_tracks_true"], nodes),
    **columns("target_", ["treeids", "nodeids", "ids", "weights"], leaves),
)
graph.output(y)
values = [*np.arange(-70, 200, 0.5), -0.0, 1e-30, 2.0**32, 1e30, np.inf, np.nan]
check(
    graph.model(),
    Options(dims=[{"n": len(values)}], feeds={x: np.float32(values)[:, None]}),
)
