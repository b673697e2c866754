"""Where things are, and how programs are started."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path
from typing import Mapping, Sequence

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"

# Outside the checkout, so that every clone shares it.
CACHE = Path(
    os.environ.get("ONNXCC_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "onnxcc"
).resolve()

JOBS = len(os.sched_getaffinity(0))


class DevError(Exception):
    """Ends the command with a message and exit status 1."""


def announce(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def run(
    command: Sequence[str | Path],
    doing: str,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> None:
    """Runs a step to success. `doing` completes the message "cannot ...".

    What it prints is progress, and goes to stderr to keep results apart.
    """
    if subprocess.call(command, env=env, cwd=cwd, stdout=sys.stderr):
        raise DevError(f"cannot {doing}")
