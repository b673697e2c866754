"""Runs libraries that onnx-run cannot load: under Node, Wine, or static with musl.

The programs in runners/ read and write values as a stream of 64-bit numbers:

    a tensor    1, element type, rank, extents, and then its bytes, or each string's
    all others  kind, count, the number of items, the items
    bytes       their number, and they, padded to a multiple of 8
"""

import functools
import io
import os
import struct
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from devtool.common import CACHE, ROOT
from harness import values
from harness.values import Value

RUNNERS = Path(__file__).with_name("runners")
COMPILE = ["-O1", f"-I{ROOT / 'include'}", str(RUNNERS / "run.c")]
SUFFIXES = {"wasm32": ".wasm", "windows": ".dll", "musl": ".a"}
TENSOR, SEQUENCE, OPTIONAL, MAP = 1, 2, 3, 4


def choose_suffix(flags: Sequence[str]) -> str | None:
    words = " ".join(flags).replace("=", " ").split()
    target = words[words.index("--target") + 1] if "--target" in words else ""
    return next((suffix for name, suffix in SUFFIXES.items() if name in target), None)


def pack(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}q", *numbers)


def pack_bytes(data: bytes) -> bytes:
    return pack(len(data)) + data + bytes(-len(data) % 8)


def encode(value: Any, declared: onnx.TypeProto) -> bytes:
    match declared.WhichOneof("value"):
        case "sequence_type":
            items = [encode(item, declared.sequence_type.elem_type) for item in value]
            return pack(SEQUENCE, len(items), len(items)) + b"".join(items)
        case "optional_type" if value is None:
            return pack(OPTIONAL, 0, 0)
        case "optional_type":
            return pack(OPTIONAL, 1, 1) + encode(
                value, declared.optional_type.elem_type
            )
        case "map_type":
            keys = helper.tensor_dtype_to_np_dtype(declared.map_type.key_type)
            columns = np.array([*value], keys), np.array([*value.values()])
            items = [encode(column, onnx.TypeProto()) for column in columns]
            return pack(MAP, len(value), 2) + b"".join(items)
    tensor = numpy_helper.from_array(np.asarray(value))
    is_text = tensor.data_type == TensorProto.STRING
    parts = map(pack_bytes, tensor.string_data if is_text else [tensor.raw_data])
    return pack(TENSOR, tensor.data_type, len(tensor.dims), *tensor.dims) + b"".join(
        parts
    )


def decode(stream: io.BytesIO) -> Value:
    def take(count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}q", stream.read(8 * count))

    def take_bytes() -> bytes:
        (size,) = take(1)
        return stream.read(size + -size % 8)[:size]

    kind, code, length = take(3)
    if kind == TENSOR:
        tensor = TensorProto(data_type=code, dims=take(length))
        if code == TensorProto.STRING:
            tensor.string_data.extend(
                take_bytes() for _ in range(int(np.prod(tensor.dims)))
            )
        else:
            tensor.raw_data = take_bytes()
        return numpy_helper.to_array(tensor)
    items: list[Any] = [decode(stream) for _ in range(length)]
    if kind == MAP:
        return dict(zip(items[0].tolist(), items[1], strict=True))
    return items if kind == SEQUENCE else next(iter(items), None)


def write_inputs(file: Path, graph: onnx.GraphProto, folder: Path) -> None:
    parts = [
        encode(values.read_value(folder / f"input_{n}.pb", value.type), value.type)
        for n, value in enumerate(values.free_inputs(graph))
    ]
    file.write_bytes(b"".join(parts))


def read_outputs(file: Path, graph: onnx.GraphProto) -> list[Value]:
    stream = io.BytesIO(file.read_bytes())
    return [decode(stream) for _ in graph.output]


LOCK = threading.Lock()


@functools.cache
def prepare_wine() -> tempfile.TemporaryDirectory[str]:
    """A folder with the runner. Wine's server stays a little, since it starts slowly."""
    os.environ["WINEDEBUG"] = "-all"
    prefix = os.environ.setdefault("WINEPREFIX", str(CACHE / "wine"))
    Path(prefix).mkdir(parents=True, exist_ok=True)
    for command in ["wineserver", "-p10"], ["wine", "cmd", "/c", "exit"]:
        subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    folder = tempfile.TemporaryDirectory()
    output = Path(folder.name, "run.exe")
    subprocess.check_call(["x86_64-w64-mingw32-gcc", *COMPILE, "-o", output])
    return folder


@functools.cache
def has_relaxed_flag() -> bool:
    """Node has relaxed SIMD without it from version 21 on."""
    command = ["node", "--experimental-wasm-relaxed-simd", "-e", ""]
    return subprocess.call(command, stderr=subprocess.DEVNULL) == 0


def make_command(library: Path) -> list[str | Path]:
    """It goes on with the inputs' file, the outputs' file and the threads."""
    if library.suffix == ".wasm":
        flags = ["--experimental-wasm-relaxed-simd"] * has_relaxed_flag()
        return ["node", *flags, RUNNERS / "run.mjs", library.absolute()]
    if library.suffix == ".dll":
        with LOCK:
            return ["wine", Path(prepare_wine().name, "run.exe"), library.absolute()]
    program = library.with_suffix(".run")
    subprocess.check_call(["musl-gcc", "-static", *COMPILE, library, "-o", program])
    return [program.absolute(), "-"]
