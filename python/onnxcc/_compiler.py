"""Runs onnx-translate. In a process of its own, its LLVM and protobuf never meet ours."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from onnxcc._errors import CompileError

TRANSLATE = Path(__file__).parent / "bin" / "onnx-translate"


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


def translate(model: Path | bytes, output: Path, flags: Sequence[str]) -> None:
    if isinstance(model, bytes):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model")
            file.write_bytes(model)
            try:
                return translate(file, output, flags)
            except CompileError as error:
                raise CompileError(str(error).replace(str(file), "model")) from None

    # The compiler would read "-" as its input, and "@name" as a file of options.
    name = f"./{model}" if str(model).startswith(("-", "@")) else model
    result = subprocess.run(
        [TRANSLATE, name, f"-o={output}", "--progress-fd=1", *flags],
        stdin=subprocess.DEVNULL,
        stdout=2 if os.isatty(2) else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode < 0:
        result.stderr += (
            f"{model}: error: signal {-result.returncode} ended the compiler"
        )
    if result.returncode:
        raise CompileError(result.stderr.rstrip())
    return None


class Source(NamedTuple):
    """A file that the compiler read, besides the model."""

    # "data" if the name is relative to the model's folder, and otherwise "file".
    kind: str
    name: str

    def locate(self, model: Path | None) -> Path:
        if self.kind == "file":
            return Path(self.name)
        if model is None:
            raise FileNotFoundError("a model that is given as bytes has no folder")
        return model.parent / self.name


def translate_and_list(
    model: Path | bytes, output: Path, flags: Sequence[str]
) -> list[Source]:
    listing = output.with_name("sources")
    translate(model, output, [*flags, f"--source-list={listing}"])
    fields = os.fsdecode(listing.read_bytes()).split("\0")
    listing.unlink()
    return [*map(Source, fields[::2], fields[1::2])]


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
        *flags,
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
        output = f"{source.stem if isinstance(source, Path) else 'model'}.so"
    every = make_flags(
        shapes=shapes,
        dims=dims,
        cpu=cpu,
        outputs_at=outputs_at,
        op_libraries=op_libraries,
        flags=[*repeat("target", target), *repeat("name", name), *flags],
    )
    translate(source, Path(output), every)
    return Path(output)
