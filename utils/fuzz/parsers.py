"""Runs libFuzzer on the code that reads files, under ASan and UBSan."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import numpy as np
import onnx

from devtool.build import SANITIZED, SANITIZER_VARIABLES, build
from devtool.common import JOBS, ROOT
from fuzz.mutations import list_samples

TARGETS = ["import", "payload", "npy"]


def make_samples(target: str) -> Iterator[bytes]:
    if target == "npy":
        for dtype in "f4", "i8", "b1", "c16":
            for shape in (), (0,), (2, 3, 2):
                file = BytesIO()
                np.save(file, np.ones(shape, dtype, order="F"))
                yield file.getvalue()
    elif target == "import":
        files = [*list_samples(), *(ROOT / "test").rglob("*.onnxtxt")]
        yield from map(Path.read_bytes, files)
    else:
        nodes = [node for file in list_samples() for node in onnx.load(file).graph.node]
        yield from (a.s for node in nodes for a in node.attribute if a.name == "module")


def run_target(target: str, seconds: int, keep: Path) -> bool:
    corpus = keep / target / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, sample in enumerate(make_samples(target)):
        (corpus / f"sample-{number}").write_bytes(sample)
    log = keep / target / "log"
    command: list[str | Path] = [SANITIZED / "bin" / f"fuzz-{target}", corpus]
    command += [
        f"-max_total_time={seconds}",
        "-timeout=30",
        "-max_len=20000",
        "-rss_limit_mb=6000",
    ]
    with log.open("w") as output:
        status = subprocess.call(
            command,
            cwd=keep / target,
            stderr=output,
            env=os.environ | SANITIZER_VARIABLES,
        )
    print(
        f"{target}: {f'failed; see {log}' if status else log.read_text(errors='replace').splitlines()[-1]}",
        flush=True,
    )
    return status != 0


def fuzz(targets: Sequence[str], seconds: int, keep: Path) -> int:
    """The number of them that failed."""
    build([f"fuzz-{target}" for target in targets], SANITIZED)
    with ThreadPoolExecutor(JOBS) as pool:
        return sum(pool.map(lambda t: run_target(t, seconds, keep.absolute()), targets))
