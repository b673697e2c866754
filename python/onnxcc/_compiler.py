"""Runs onnx-translate. In a process of its own, its LLVM and protobuf never meet ours."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from onnxcc import _native


class Message(Protocol):
    """An `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...  # noqa: N802


FilePath = str | os.PathLike[str]
ModelSource = FilePath | bytes | bytearray | memoryview | Message


def read_source(model: ModelSource) -> Path | bytes:
    if isinstance(model, str | os.PathLike):
        return Path(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if hasattr(model, "SerializeToString"):
        return model.SerializeToString()
    kind = type(model).__name__
    raise TypeError(f"the model is a {kind}, expected a path, bytes or a ModelProto")


def format_shape(shape: str | Sequence[int | str | None]) -> str:
    if isinstance(shape, str):
        return shape
    return f"[{''.join(('?' if n is None else str(n)) + ',' for n in shape)}]"


def repeat(flag: str, values: str | Iterable[object] | None) -> list[str]:
    return [
        f"--{flag}={v}" for v in ([values] if isinstance(values, str) else values or ())
    ]


def make_flags(
    *,
    shapes: Mapping[str, str | Sequence[int | str | None]] | None = None,
    dims: Mapping[str, int] | None = None,
    cpu: str | Sequence[str] | None = None,
    outputs_at: str | Sequence[str] | None = None,
    op_libraries: Sequence[FilePath] = (),
    flags: Sequence[str] = (),
) -> list[str]:
    return [
        *(f"--shape={name}={format_shape(s)}" for name, s in (shapes or {}).items()),
        *(f"--dim={name}={size}" for name, size in (dims or {}).items()),
        *repeat("cpu", cpu),
        *repeat("outputs-at", outputs_at),
        *repeat("op-library", op_libraries),
        *map(os.fspath, flags),
    ]


def compile(
    model: ModelSource,
    output: FilePath | None = None,
    *,
    shapes: Mapping[str, str | Sequence[int | str | None]] | None = None,
    dims: Mapping[str, int] | None = None,
    cpu: str | Sequence[str] | None = None,
    target: str | None = None,
    name: str | None = None,
    outputs_at: str | Sequence[str] | None = None,
    op_libraries: Sequence[FilePath] = (),
    flags: Sequence[str] = (),
) -> Path:
    """Writes a library and its header, and returns the library's path.

    The arguments are onnx-translate's options; `flags` takes any others. By
    default the library is named after the model, in the current folder.
    """
    source = read_source(model)
    if output is None:
        system = (target or "").lower()
        suffix = (
            ".wasm" if "wasm" in system else ".dll" if "windows" in system else ".so"
        )
        output = f"{source.stem if isinstance(source, Path) else 'model'}{suffix}"
    every = make_flags(
        shapes=shapes,
        dims=dims,
        cpu=cpu,
        outputs_at=outputs_at,
        op_libraries=op_libraries,
        flags=[*repeat("target", target), *repeat("name", name), *flags],
    )
    if isinstance(source, Path):
        _native.translate(str(source), str(source), os.fspath(output), every)
        return Path(output)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model")
        file.write_bytes(source)
        _native.translate(str(file), "model", os.fspath(output), every)
    return Path(output)
