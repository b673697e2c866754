"""A large file is parsed in parts, and gives what protobuf's own parser finds."""

# RUN: rm -rf %t && mkdir %t && cd %t && %python %s

import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SIZE = 100_000
rng = np.random.default_rng(0)
a, b, c, d = rng.random([4, SIZE], np.float32)
nodes = [
    helper.make_node("Constant", [], ["c"], value=numpy_helper.from_array(c)),
    helper.make_node("Sum", ["x", "a", "b"], ["partial"]),
    helper.make_node("Sum", ["partial", "c", "d"], ["y"]),
]
weights = [
    numpy_helper.from_array(a, "a"),
    helper.make_tensor("b", TensorProto.FLOAT, [SIZE], b),
    numpy_helper.from_array(d, "d"),
]
x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [SIZE]) for n in "xy")
model = helper.make_model(helper.make_graph(nodes, "g", [x], [y], weights))


def translate(contents):
    Path("model.onnx").write_bytes(contents)
    command = ["onnx-translate", "model.onnx", "--emit=import"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def in_graph(fields):
    """A further `graph` field, which is merged into the first."""
    size, length = len(fields), b""
    while size > 127:
        size, low = divmod(size, 128)
        length += bytes([low + 128])
    return b"\x3a" + length + bytes([size]) + fields


def encode(**fields):
    return onnx.GraphProto(**fields).SerializeToString()


# Text has another parser.
as_json = onnx.serialization.registry.get("json").serialize_proto(model)
expected = translate(as_json).stdout
assert a.tobytes().hex().upper() in expected

whole = model.SerializeToString()
model.graph.ClearField("node")
model.graph.ClearField("initializer")
start = model.SerializeToString()
# Fields 100 of 32 bits and of 64, which ONNX does not have.
UNKNOWN = [b"\xa5\x06" + bytes(4), b"\xa1\x06" + bytes(8)]
early = encode(node=nodes[:1], initializer=weights[:2])
late = encode(initializer=weights[2:]) + encode(node=nodes[1:])
for contents in [
    whole,
    start + in_graph(early) + in_graph(late),
    start + in_graph(early + UNKNOWN[0] + late),
    start + in_graph(early) + UNKNOWN[1] + in_graph(late),
]:
    assert translate(contents).stdout == expected

# An initializer, a node and a graph that each end within a field.
for damaged in b"\x2a\x02\x4a\x05", b"\x0a\x01\x08", b"\x2a\x7f":
    result = translate(whole + in_graph(damaged))
    assert result.returncode == 1, result
    assert "is damaged" in result.stderr, result
