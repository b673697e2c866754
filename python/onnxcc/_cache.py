"""A bounded folder of compiled libraries, which processes share.

An entry is the folder `STRIPE/KEY-DIGEST`, and appears whole, by a rename, once it
is on the disk. DIGEST is that of its record, which has the checksums of its files,
and the digests of those that the compiler read, since they are known only after
compiling. Whoever reads, makes or removes an entry holds its stripe's lock.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from onnxcc._compiler import Source
from onnxcc._errors import InvalidArgument, LoadError
from onnxcc._library import Library
from onnxcc._native import checksum
from onnxcc._options import Settings

LIBRARY, RECORD = "model.so", "record.json"
DEFAULT_LIMIT = "10G"


def get_folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("ONNXCC_CACHE") or Path(caches, "onnxcc"), "compiled")


def get_limit() -> int:
    text = os.environ.get("ONNXCC_CACHE_SIZE") or DEFAULT_LIMIT
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([KMGT]?)I?B?\s*", text.upper())
    if not match:
        raise InvalidArgument(
            f"ONNXCC_CACHE_SIZE is {text!r}, expected a size such as 500M"
        )
    return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


def make_key(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


@contextmanager
def locked(stripe: Path, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    with (stripe / "lock").open("w") as lock:
        fcntl.flock(lock, mode)
        try:
            yield
        finally:
            # A child that was forked meanwhile would keep it otherwise.
            fcntl.flock(lock, fcntl.LOCK_UN)


def digest_file(path: Path, condense: Callable[[bytes], bytes] = bytes) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            digest.update(condense(block))
    return digest.hexdigest()


def get_checksums(entry: Path) -> dict[str, str]:
    """These need only show damage, so they can be much quicker than a digest."""
    return {
        file.name: digest_file(file, lambda block: b"%x," % checksum(block))
        for file in entry.iterdir()
        if file.name != RECORD
    }


def name_entry(key: str, record: bytes) -> str:
    return f"{key}-{hashlib.sha256(record).hexdigest()}"


def find(
    stripe: Path, key: str, model: Path | None, settings: Settings
) -> Library | None:
    digest = cache(digest_file)

    def is_current(kind: str, name: str, expected: str) -> bool:
        try:
            return digest(Source(kind, name).locate(model)) == expected
        except OSError:
            return False

    for entry in stripe.glob(f"{key}-*"):
        with suppress(OSError):
            text = (entry / RECORD).read_bytes()
            if entry.name == name_entry(key, text):
                record = json.loads(text)
                if not all(is_current(*source) for source in record["sources"]):
                    continue
                if record["checksums"] == get_checksums(entry):
                    with suppress(OSError):
                        os.utime(entry)
                    with suppress(LoadError):
                        return Library(entry / LIBRARY, settings)
        # It is damaged.
        shutil.rmtree(entry, ignore_errors=True)
    return None


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def add(
    draft: Path, key: str, sources: Sequence[Source], model: Path | None, start: int
) -> None:
    files = [source.locate(model) for source in sources]
    if not all(file.is_file() for file in files):
        return
    digests = [(*s, digest_file(f)) for s, f in zip(sources, files, strict=True)]
    # What changed while it was compiled may not be what its digest says.
    for file in [*files, model] if model else files:
        if max(file.stat().st_ctime_ns, file.lstat().st_ctime_ns) >= start:
            return
    text = json.dumps({"sources": digests, "checksums": get_checksums(draft)}).encode()
    (draft / RECORD).write_bytes(text)
    for path in *draft.iterdir(), draft:
        flush(path)
    draft.rename(draft.with_name(name_entry(key, text)))
    flush(draft.parent)


def trim(folder: Path, limit: int) -> None:
    """Removes the entries that were used longest ago, and abandoned drafts."""
    entries = []
    for entry in folder.glob("??/*"):
        with suppress(OSError):
            if entry.is_dir():
                size = sum(file.stat().st_size for file in entry.iterdir())
                entries.append(
                    ((entry / RECORD).exists(), entry.stat().st_mtime, size, entry)
                )
    total = 0
    for is_whole, _, size, entry in sorted(entries, reverse=True):
        total += size
        if total > limit or not is_whole:
            with suppress(OSError), locked(entry.parent, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(entry)


def load(
    get_key: Callable[[], str],
    build: Callable[[Path], Sequence[Source]],
    settings: Settings,
    model: Path | None = None,
) -> Library:
    """Finds a library, or has `build` write it to the path that it is given.

    The key covers `model`, if the model is a file. `build` lists what else it read.
    """
    start, key, limit = time.time_ns(), get_key(), get_limit()
    stripe = get_folder() / key[:2]
    with suppress(OSError):
        stripe.mkdir(parents=True, exist_ok=True)
    if not os.access(stripe, os.W_OK):
        with tempfile.TemporaryDirectory() as folder:
            build(Path(folder, LIBRARY))
            return Library(Path(folder, LIBRARY), settings)

    with locked(stripe):
        if library := find(stripe, key, model, settings):
            return library
        draft = Path(tempfile.mkdtemp(dir=stripe))
        try:
            sources = build(draft / LIBRARY)
            library = Library(draft / LIBRARY, settings)
            with suppress(OSError):
                # A file's time is too coarse to show a change just after `start`.
                if get_key() == key:
                    add(draft, key, sources, model, start)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    trim(stripe.parent, limit)
    return library
