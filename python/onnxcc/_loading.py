"""From whatever a session is given to a loaded library."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from onnxcc import _cache, _native
from onnxcc._compiler import TRANSLATE, translate
from onnxcc._library import Library, digest_file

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
    code: bytes, companions: Mapping[str, bytes], threads: int
) -> Library:
    def build(path: Path) -> None:
        path.write_bytes(code)
        for name, contents in companions.items():
            path.with_name(name).write_bytes(contents)

    # The code holds the digest of its weights file.
    return _cache.load(lambda: hashlib.sha256(code).hexdigest(), build, threads)


def load_model(model: Path | bytes, flags: Sequence[str], threads: int) -> Library:
    libraries = [
        Path(flag.partition("=")[2])
        for flag in flags
        if flag.startswith("--op-library=")
    ]

    def get_key() -> str:
        digests = [digest_file(file) for file in libraries]
        own = (
            digest_file(model)
            if isinstance(model, Path)
            else hashlib.sha256(model).hexdigest()
        )
        return _cache.make_key(own, digests, list(flags), describe_compiler())

    def build(path: Path) -> None:
        translate(model, path, flags)

    if isinstance(model, bytes):
        return _cache.load(get_key, build, threads, libraries)
    return _cache.load(get_key, build, threads, [model, *libraries], model.parent)


def is_library(model: Path | bytes) -> bool:
    if isinstance(model, bytes):
        return model.startswith(ELF_MAGIC)
    with model.open("rb") as file:
        return file.read(len(ELF_MAGIC)) == ELF_MAGIC
