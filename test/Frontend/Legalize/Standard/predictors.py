# Predictors with one score, label or intercept, where the standard leaves the
# result to ONNX Runtime.
# RUN: %python %s
import itertools

from harness.check import check
from harness.graphs import Graph

TRANSFORMS = ["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO"]


def add(op_type, **attributes):
    count = 2 if op_type.endswith("Classifier") else 1
    attributes = {name: value for name, value in attributes.items() if value != []}
    name = f"ai.onnx.ml.{op_type}"
    for result in graph.node_with_results(count, name, x, **attributes):
        graph.output(result, f"{op_type} {attributes}")


def add_stump(labels, ids, weights, base, transform):
    add(
        "TreeEnsembleClassifier",
        classlabels_int64s=labels,
        class_ids=ids,
        class_weights=weights,
        base_values=base,
        post_transform=transform,
        class_nodeids=[1, 2],
        class_treeids=[0, 0],
        nodes_treeids=[0, 0, 0],
        nodes_nodeids=[0, 1, 2],
        nodes_featureids=[0, 0, 0],
        nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"],
        nodes_values=[0.0, 0.0, 0.0],
        nodes_truenodeids=[1, 0, 0],
        nodes_falsenodeids=[2, 0, 0],
    )


graph = Graph()
x = graph.input([16, 2])
for transform in TRANSFORMS:
    line = {"coefficients": [0.5, -0.75], "post_transform": transform}
    # ONNX Runtime skips the logistic function of a lone target, against the standard.
    if transform != "LOGISTIC":
        add("LinearRegressor", **line, intercepts=[0.1])
        add("SVMRegressor", **line, rho=[0.1, 4.0], kernel_params=[1.0, 0.0, 3.0])
    add("LinearClassifier", **line, intercepts=[0.1], classlabels_ints=[3, 7])
    for weights in [0.5, 0.75], [0.5, -0.75]:
        machine = {"post_transform": transform, "kernel_params": [1.0, 0.0, 3.0]}
        add(
            "SVMClassifier",
            **machine,
            classlabels_ints=[3, 7],
            coefficients=weights,
            rho=[0.1],
            vectors_per_class=[1, 1],
            support_vectors=[1.0, 0.0, -1.0, 0.5],
        )
        add(
            "SVMClassifier",
            **machine,
            classlabels_ints=[3, 7, 9],
            coefficients=[*weights, 0.25, 1.0, -1.0, 0.1],
            rho=[0.1, 4.0, 8.0],
        )

for weights, transform in itertools.product(([0.3, 0.8], [-2.0, 0.2]), TRANSFORMS[:3]):
    for base in [], [0.25]:
        add_stump([1], [0, 0], weights, base, "NONE")
        add_stump([3, 7], [0, 0], weights, base, transform)
        add_stump([3, 7], [1, 1], weights, base, transform)
    add_stump([3, 7, 9], [0, 2], weights, [], transform)
check(graph.model())
