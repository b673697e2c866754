"""From whatever a session is given to a loaded library."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from onnxcc import _cache, _native
from onnxcc._compiler import TRANSLATE, Source, translate_and_list
from onnxcc._library import Library
from onnxcc._options import Settings

ELF_MAGIC = b"\x7fELF"


@cache
def describe_compiler() -> tuple[object, ...]:
    """All that decides the code besides the model and the options."""
    deciding = ("vendor_id", "cpu family", "model", "cache size", "flags")
    cpu = []
    with open("/proc/cpuinfo", "rb", buffering=0) as info:
        # The first core's lines. The kernel is slow to describe them all.
        for line in info.read(4096).decode().partition("\n\n")[0].splitlines():
            if line.partition(":")[0].strip() in deciding:
                cpu.append(line)
    status = TRANSLATE.stat()
    return _native.VERSION, status.st_size, status.st_mtime_ns, cpu


def load_contents(
    code: bytes, companions: Mapping[str, bytes], settings: Settings
) -> Library:
    def get_key() -> str:
        files = {"": code, **companions}
        return _cache.make_key(
            {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        )

    def build(path: Path) -> list[Source]:
        path.write_bytes(code)
        for name, contents in companions.items():
            path.with_name(name).write_bytes(contents)
        return []

    return _cache.load(get_key, build, settings)


def load_model(
    model: Path | bytes, flags: Sequence[str], settings: Settings
) -> Library:
    def get_key() -> str:
        digest = (
            _cache.digest_file(model)
            if isinstance(model, Path)
            else hashlib.sha256(model).hexdigest()
        )
        return _cache.make_key(digest, list(flags), describe_compiler())

    return _cache.load(
        get_key,
        lambda path: translate_and_list(model, path, flags),
        settings,
        model if isinstance(model, Path) else None,
    )


def is_library(model: Path | bytes) -> bool:
    if isinstance(model, bytes):
        return model.startswith(ELF_MAGIC)
    with model.open("rb") as file:
        return file.read(len(ELF_MAGIC)) == ELF_MAGIC
