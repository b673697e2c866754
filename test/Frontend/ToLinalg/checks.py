# What only a run can decide ends the call with the node's name and the cause.
# RUN: %python %s | FileCheck %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph
from harness.tools import ToolError


def run(op, *arrays, **attributes):
    graph = Graph()
    feeds = {}
    for i, array in enumerate(arrays):
        shape = [f"size{i}_{axis}" for axis in range(array.ndim)]
        feeds[graph.input(shape, array.dtype)] = array
    graph.output(graph.node(op, *feeds, **attributes))
    model = graph.model()
    model.graph.node[0].name = "the {0} node"
    try:
        check(
            model, Options(dims=[{"?": 1} | sizes(feeds)], feeds=feeds, reference=None)
        )
    except ToolError as error:
        print(error)


def sizes(feeds):
    return {
        f"size{i}_{axis}": extent
        for i, array in enumerate(feeds.values())
        for axis, extent in enumerate(array.shape)
    }


def ones(*shape):
    return np.ones(shape, "float32")


# CHECK: node "the {0} node" (Add, opset 21): extents 2 and 3 do not broadcast at axis 0
run("Add", ones(2), ones(3))
# CHECK: (MatMul, opset 21): A's inner extent is 3, expected B's, which is 4
run("MatMul", ones(2, 3), ones(4, 2))
# CHECK: (Gather, opset 21): an index is 4, expected -4 to 3
run("Gather", ones(4), np.int64([-4, 4, 3]))
# CHECK: (Gather, opset 21): an index is -9223372036854775808, expected -4 to 3
run("Gather", ones(4), np.int64([0, -(2**63)]))
# CHECK: (Range, opset 21): the range has no end
run("Range", ones(), ones(), 0 * ones())
