"""A bounded folder of compiled libraries, which processes share.

An entry is the folder `STRIPE/KEY-SUFFIX`, and appears whole, by a rename. Its
record lists the digests of the external data that it was compiled from, since
those files are known only after compiling. Whoever reads, makes or removes an
entry holds its stripe's lock.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from onnxcc._errors import InvalidArgument, LoadError
from onnxcc._library import Library, digest_file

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


def get_sizes(entry: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in entry.glob("model.*")}


def find(stripe: Path, key: str, data: Path, threads: int) -> Library | None:
    digest = cache(digest_file)
    for entry in stripe.glob(f"{key}-*"):
        try:
            record = json.loads((entry / RECORD).read_text())
            if record["sizes"] != get_sizes(entry):
                raise ValueError(entry)
        except (OSError, ValueError):
            shutil.rmtree(entry, ignore_errors=True)
            continue
        with suppress(OSError, LoadError):
            if all(digest(data / name) == sha for name, sha in record["data"].items()):
                os.utime(entry)
                return Library(entry / LIBRARY, threads)
    return None


def add(
    draft: Path, key: str, library: Library, data: Path, sources: list[Path], start: int
) -> None:
    names = library.external_data() if sources else []
    digests = {name: digest_file(data / name) for name in names}
    # What changed while it was compiled may not be what its digest says.
    if all(
        f.stat().st_ctime_ns < start for f in [*sources, *map(data.joinpath, names)]
    ):
        (draft / RECORD).write_text(
            json.dumps({"data": digests, "sizes": get_sizes(draft)})
        )
        draft.rename(draft.with_name(f"{key}-{draft.name}"))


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
    build: Callable[[Path], None],
    threads: int,
    sources: list[Path] | None = None,
    data: Path = Path(),
) -> Library:
    """Finds a library, or has `build` write it to the path that it is given.

    The key is made from the files `sources`. External data is in `data`.
    """
    start, key, limit = time.time_ns(), get_key(), get_limit()
    stripe = get_folder() / key[:2]
    with suppress(OSError):
        stripe.mkdir(parents=True, exist_ok=True)
    if not os.access(stripe, os.W_OK):
        with tempfile.TemporaryDirectory() as folder:
            build(Path(folder, LIBRARY))
            return Library(Path(folder, LIBRARY), threads)

    with locked(stripe):
        if library := find(stripe, key, data, threads):
            return library
        draft = Path(tempfile.mkdtemp(dir=stripe))
        try:
            build(draft / LIBRARY)
            library = Library(draft / LIBRARY, threads)
            add(draft, key, library, data, sources or [], start)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    trim(stripe.parent, limit)
    return library
