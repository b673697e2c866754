"""Damages a valid model. It must then be refused, or compile and not crash."""

import random
import resource
import subprocess
from functools import cache
from pathlib import Path

import onnx

from devtool.common import ROOT
from fuzz.graphs import make_graph
from harness import node_tests
from harness.tools import BIN

ODD_NUMBERS = [
    -(2**63),
    -(2**31),
    -9,
    -2,
    -1,
    0,
    1,
    2,
    3,
    33,
    2**16,
    2**31,
    2**32,
    2**48,
    2**63 - 1,
]
COMPILE_SECONDS, RUN_SECONDS = 20, 2


@cache
def list_samples() -> list[Path]:
    data = node_tests.get_folder()
    xla = (ROOT / "test/Frontend/Legalize/XLA/Inputs/cases").iterdir()
    files = [*data.glob("*/*/model.onnx"), *(case / "model.onnx" for case in xla)]
    return sorted(file for file in files if file.stat().st_size < 50_000)


def damage_bytes(data: bytes, rng: random.Random) -> bytes:
    damaged = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(damaged))
        # Most other changes break a length, which protobuf refuses at once.
        if rng.random() < 0.9:
            damaged[at] = rng.choice(
                [
                    damaged[at] ^ 1 << rng.randrange(7),
                    rng.randrange(17),
                    rng.randrange(256),
                ]
            )
        else:
            damaged[at : at + rng.randrange(2)] = rng.randbytes(rng.randrange(3))
    return bytes(damaged)


def damage_field(model: onnx.ModelProto, rng: random.Random) -> None:
    """Changes one number, type or connection."""
    graph, number = model.graph, rng.choice(ODD_NUMBERS)
    attributes = [a for node in graph.node for a in node.attribute]
    tensors = [*graph.initializer, *(a.t for a in attributes if a.HasField("t"))]
    tensors = [
        t for t in tensors if t.data_type == onnx.TensorProto.INT64 and 0 not in t.dims
    ]
    types = [v.type.tensor_type for v in graph.input if v.type.HasField("tensor_type")]
    node = rng.choice(graph.node)
    kind = rng.randrange(8)
    if kind < 2 and attributes:
        attribute = rng.choice(attributes)
        if attribute.ints:
            attribute.ints[rng.randrange(len(attribute.ints))] = number
        else:
            attribute.i, attribute.f = number, rng.choice([number, float("nan"), 1e-30])
    elif kind < 4 and tensors:
        tensor = rng.choice(tensors)
        array = onnx.numpy_helper.to_array(tensor).copy()
        array.flat[rng.randrange(array.size)] = number
        tensor.CopyFrom(onnx.numpy_helper.from_array(array, tensor.name))
    elif kind < 6 and types:
        declared = rng.choice(types)
        if rng.random() < 0.2:
            declared.elem_type = rng.randrange(28)
        elif declared.shape.dim and rng.random() < 0.7:
            rng.choice(declared.shape.dim).dim_value = number
        elif declared.shape.dim and rng.random() < 0.5:
            del declared.shape.dim[-1]
        else:
            declared.shape.dim.add(dim_value=2)
    elif kind == 6 and node.input:
        names = ["", *(name for other in graph.node for name in other.input)]
        node.input[rng.randrange(len(node.input))] = rng.choice(names)
    elif model.opset_import:
        rng.choice(model.opset_import).version = rng.randrange(1, 28)


def make_damaged(seed: int, by_bytes: bool) -> bytes:
    rng = random.Random(seed)
    samples = list_samples()
    data = (
        make_graph(seed)[0].SerializeToString()
        if rng.random() < 0.25
        else rng.choice(samples).read_bytes()
    )
    if by_bytes:
        return damage_bytes(data, rng)
    model = onnx.load_from_string(data)
    for _ in range(rng.choice([1, 1, 2]) if model.graph.node else 0):
        damage_field(model, rng)
    return bytes(model.SerializeToString())


def call(
    tool: str, arguments: list[str | Path], seconds: int, gigabytes: int
) -> tuple[int | None, str]:
    """The exit status, unless the time ran out, and the end of the messages."""
    limit = (gigabytes << 30,) * 2
    try:
        result = subprocess.run(
            [BIN / tool, *arguments],
            capture_output=True,
            timeout=seconds,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit),
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None, "the time ran out"
    return result.returncode, result.stderr.decode(errors="replace")[-600:]


def check_damaged(seed: int, work: Path, by_bytes: bool) -> str | None:
    """What is wrong, if anything. The model is left in `work`."""
    model, library = work / "model.onnx", work / "model.so"
    model.write_bytes(make_damaged(seed, by_bytes))
    library.unlink(missing_ok=True)
    status, messages = call(
        "onnx-translate", [model, "-o", library], COMPILE_SECONDS, 8
    )
    if status == 1 and "error: " in messages and not library.exists():
        return None
    if status != 0:
        return f"onnx-translate ended with {status}: {messages}"
    # A valid model may loop for ever.
    status, messages = call("onnx-run", [library, "--threads=1"], RUN_SECONDS, 2)
    return (
        None if status in (None, 0, 1) else f"onnx-run ended with {status}: {messages}"
    )
