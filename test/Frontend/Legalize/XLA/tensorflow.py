# TensorFlow's XLA ops that the stored cases lack, against JAX.
# RUN: rm -rf %t && mkdir -p %t/test_data_set_0 && %python %s %t
# RUN: %check-model %t --rtol 1e-4 --atol 1e-5

import sys
from pathlib import Path

import numpy as np
import onnx
from jax import lax
from onnx import helper, numpy_helper

from harness import payloads, values
from harness.jax_cases import floats

feeds = {
    "a": floats(3, 4),
    "b": floats(4, 5),
    "x": floats(2, 7, 3),
    "w": floats(3, 3, 4),
}
feeds["at"] = np.int32([[[1, 9]], [[-1, 0]]])
a, b, x, w, at = feeds.values()
nodes, constants, expected = [], [], {}


def message(fields):
    """A protobuf message of small numbers, in which the lists are not packed."""
    return bytes(
        byte for key, items in fields.items() for n in items for byte in (8 * key, n)
    )


def constant(value):
    constants.append(numpy_helper.from_array(np.int32(value), f"c{len(constants)}"))
    return constants[-1].name


def add(op, inputs, result, domain="", **attributes):
    nodes.append(helper.make_node(op, inputs, [op], domain=domain, **attributes))
    expected[op] = np.asarray(result)


add("XlaDot", ["a", "b"], a @ b, dimension_numbers=message({1: [1], 2: [0]}))
add("XlaEinsum", ["b", "a"], (a @ b).T, payloads.DOMAIN, equation="jk,ij->ki")
add("XlaSharding", ["XlaDot"], a @ b, payloads.DOMAIN, sharding="")
add(
    "XlaConv",
    ["x", "w", *map(constant, ([2], [[1, 2]], [1], [2], 1))],
    lax.conv_general_dilated(x, w, [2], [(1, 2)], [1], [2], ("NWC", "WIO", "NWC")),
    dimension_numbers=message(
        {8: [2], 11: [1], 3: [1], 4: [2], 6: [0], 10: [2], 12: [1]}
    ),
)
batched = lax.GatherDimensionNumbers((2,), (2,), (1, 2), (0,), (0,))
add(
    "XlaGather",
    ["x", "at", constant([1, 3, 1])],
    lax.gather(x, at, batched, (1, 3, 1), mode="clip"),
    dimension_numbers=message({1: [2], 2: [2], 3: [1, 2], 4: [2], 5: [0], 6: [0]}),
)

graph = helper.make_graph(
    nodes,
    "graph",
    [payloads.describe(*item) for item in feeds.items()],
    [onnx.ValueInfoProto(name=name) for name in expected],
    constants,
)
case = Path(sys.argv[1])
onnx.save(helper.make_model(graph), case / "model.onnx")
values.write_inputs(case / "test_data_set_0", graph, feeds)
for index, y in enumerate(expected.values()):
    onnx.save_tensor(
        numpy_helper.from_array(y), case / f"test_data_set_0/output_{index}.pb"
    )
