"""Files that text cannot express: damaged, external, deep or with odd names."""

# RUN: rm -rf %t && mkdir %t && cd %t && %python %s | FileCheck %s

import itertools
import struct
import subprocess
from pathlib import Path

import onnx
from onnx import TensorProto, helper

FLOAT = TensorProto.FLOAT
X, Y = (helper.make_tensor_value_info(name, FLOAT, [2]) for name in "xy")


def translate(path, contents=None):
    """Prints the start of the module, or the diagnostic."""
    if contents is not None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(contents)
    command = ["onnx-translate", path, "--emit=import", "-o", "-"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == (0 if result.stdout else 1), result
    print(result.stdout[:1000] + result.stderr)


def model(nodes=None, functions=(), **members):
    nodes = nodes or [helper.make_node("Add", ["x", "w"], ["y"])]
    graph = helper.make_graph(nodes, "g", [X], [Y], **members)
    opsets = [helper.make_opsetid("", 17)]
    proto = helper.make_model(graph, opset_imports=opsets, functions=functions)
    return proto.SerializeToString()


def weights(dims=(2,), data_type=FLOAT, **fields):
    tensor = TensorProto(name="w", dims=dims, data_type=data_type, **fields)
    return model(initializer=[tensor])


def external(location, **entries):
    pairs = [
        onnx.StringStringEntryProto(key=key, value=str(value))
        for key, value in {"location": location, **entries}.items()
    ]
    return weights(data_location=TensorProto.EXTERNAL, external_data=pairs)


def sparse(dims, index):
    values = helper.make_tensor("w", FLOAT, [1], [1])
    indices = helper.make_tensor("", TensorProto.INT64, [1], [index])
    return model(sparse_initializer=[helper.make_sparse_tensor(values, indices, dims)])


def calls(depth, fan_out):
    """Functions that each call the next one `fan_out` times."""

    def call(level, output):
        return helper.make_node(f"F{level}", ["x"], [output], domain="local")

    outputs = ["y"] + [f"unused{index}" for index in range(1, fan_out)]
    functions = [
        helper.make_function(
            "local",
            f"F{level}",
            ["x"],
            ["y"],
            [call(level + 1, o) for o in outputs],
            [],
        )
        for level in range(depth)
    ]
    return model([call(0, "y")], functions)


def nested(depth):
    node = helper.make_node("Neg", ["x"], ["y"])
    for _ in range(depth):
        branch = helper.make_graph([node], "g", [], [Y])
        node = helper.make_node("If", ["x"], ["y"], then_branch=branch)
    return model([node])


LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 100\n"

# CHECK: absent.onnx: error: cannot read the file: No such file
translate("absent.onnx")
# CHECK: error: expected a model file, but found a folder
translate(".")
# CHECK: empty.onnx: error: the file is empty
translate("empty.onnx", b"")
# CHECK: error: the file is a Git LFS pointer
translate("m.onnx", LFS)
# CHECK: error: the file is an HTML page
translate("m.onnx", b"\n<!DOCTYPE html><html></html>")
# CHECK: error: the file is a ZIP archive
translate("m.onnx", b"PK\3\4")
# CHECK: error: the file is cut short
translate("m.onnx", weights(raw_data=bytes(8))[:-20])
# CHECK: error: the file is not an ONNX model
translate("m.onnx", b"\x07" * 40)

# CHECK: error: initializer "w": has 7 bytes, expected 8 for 2 elements of type float
translate("m.onnx", weights(raw_data=bytes(7)))
# CHECK: error: initializer "w": has the negative extent -2
translate("m.onnx", weights(dims=[-2]))
# CHECK: error: initializer "w": has rank 65, and the limit is 64
translate("m.onnx", weights(dims=[1] * 65))
# CHECK: error: initializer "w": has the unknown element type 99
translate("m.onnx", weights(data_type=99))
# CHECK: error: initializer "w": has the index 2, expected 0 to 1
translate("m.onnx", sparse([2], 2))
# CHECK: error: initializer "w": the model's sparse tensors take 4398046511104 bytes
translate("m.onnx", sparse([2**40], 0))

Path("in/sub").mkdir(parents=True)
Path("in/sub/w.bin").write_bytes(b"?" + struct.pack("<2f", 3, 4))
Path("in/lfs.bin").write_bytes(LFS)
Path("inner.bin").write_bytes(bytes(8))
Path("in/link.bin").symlink_to("../inner.bin")
# CHECK: dense<[3.000000e+00, 4.000000e+00]>
translate("in/m.onnx", external("sub/w.bin", offset=1, length=8))
# CHECK: error: initializer "w": external data "absent.bin" cannot be opened
translate("in/m.onnx", external("absent.bin"))
# CHECK: "sub/w.bin" is cut short: it has 9 bytes, expected 8 from offset 2
translate("in/m.onnx", external("sub/w.bin", offset=2))
# CHECK: "sub/w.bin" is cut short
translate("in/m.onnx", external("sub/w.bin", offset=2**64 - 1))
# CHECK: the offset of its external data is "-1"
translate("in/m.onnx", external("sub/w.bin", offset=-1))
# CHECK: has 9 bytes in "sub/w.bin", expected 8
translate("in/m.onnx", external("sub/w.bin", length=9))
# CHECK: "sub" is not a regular file
translate("in/m.onnx", external("sub"))
# CHECK: "lfs.bin" is a Git LFS pointer
translate("in/m.onnx", external("lfs.bin"))
# CHECK-COUNT-3: is outside the model's folder
for location in ["../inner.bin", Path("inner.bin").resolve(), "link.bin"]:
    translate("in/m.onnx", external(location))

# In a Hugging Face cache both files are links.
Path("cache/blobs").mkdir(parents=True)
Path("cache/snapshot").mkdir()
for name, blob in {"m.onnx": external("w"), "w": struct.pack("<2f", 5, 6)}.items():
    Path(f"cache/blobs/blob-{name}").write_bytes(blob)
    Path(f"cache/snapshot/{name}").symlink_to(f"../blobs/blob-{name}")
# CHECK: dense<[5.000000e+00, 6.000000e+00]>
translate("cache/snapshot/m.onnx")

# CHECK: error: {{.*}} function calls are nested more than 100 deep
translate("m.onnx", calls(depth=101, fan_out=1))
# CHECK: error: {{.*}} functions expand to more than 2000000 nodes
translate("m.onnx", calls(depth=64, fan_out=2))
# CHECK: onnx.node "If"
translate("m.onnx", nested(30))
# CHECK: error: {{.*}} subgraphs are nested more than 30 deep
translate("m.onnx", nested(31))
# CHECK-COUNT-2: error: brackets are nested more than 200 deep
translate("m.onnxtxt", b"graph (" + b"seq(" * 100_000)
translate("m.mlir", b"module attributes {a.b = " + b"[" * 100_000)

# A long chain in reverse order is sorted without recursion.
# CHECK: %0 = onnx.node "Neg" opset 17 (%arg0)
names = ["y", *map(str, range(30_000)), "x"]
chain = [helper.make_node("Neg", [a], [b]) for b, a in itertools.pairwise(names)]
translate("m.onnx", model(chain))

# CHECK: error: node "é\x1b[2J\"\x0a\xe2\x80\xae\xff" (Neg, opset 17)
odd = helper.make_node("Neg", ["absent"], ["y"], name='é\x1b[2J"\n\u202e@')
translate("m.onnx", model([odd]).replace(b"\xae@", b"\xae\xff"))

# A number that is longer than protobuf allows.
# CHECK: error: {{.*}}not an ONNX model
translate("m.onnx", b"\x08" + b"\x80" * 40 + b"\x01")
