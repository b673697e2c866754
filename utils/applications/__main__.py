"""Installs the wheel beside other people's applications, and runs each on both."""

import argparse
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from applications import jobs
from devtool import bootstrap
from devtool.common import CACHE, DevError, announce, run
from devtool.environment import Environment
from devtool.wheel import build_wheel

HERE = Path(__file__).parent
BASE = Environment("users", HERE / "environment.yml")
PYTHON = CACHE / "users-packages" / "bin" / "python"
# Nothing of the checkout or of the toolchain.
VARIABLES = {
    **{k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "ONNXCC"))},
    **bootstrap.PIP_VARIABLES,
    "PATH": os.defpath,
}
# Of the answer's norm.
TOLERANCE = 1e-3


class Outcome(NamedTuple):
    answer: Any
    seconds: float
    servers: set[str]


def install(wheel: Path) -> None:
    BASE.ensure()
    announce("Installing the applications")
    venv = ["-m", "venv", "--system-site-packages", str(PYTHON.parents[1])]
    run([BASE.python, *venv], "make an environment", VARIABLES)
    for options in (
        [f"--requirement={HERE / 'requirements.txt'}"],
        ["--force-reinstall", "--no-deps", str(wheel)],
    ):
        run([PYTHON, "-m", "pip", "install", "-q", *options], "install", VARIABLES)


def do_job(name: str, launcher: Sequence[str], **variables: str) -> Outcome:
    folder = CACHE / "users-data" / name
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile() as result:
        done = subprocess.run(
            [PYTHON, *launcher, jobs.__file__, name, folder, result.name],
            env=VARIABLES | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode or "FallbackWarning" in done.stderr:
            raise DevError(f"{name} failed:\n{done.stderr[-3000:]}")
        return Outcome(*pickle.load(result))


def measure_error(ours: Any, theirs: Any) -> float:
    if isinstance(theirs, str) or ours.shape != theirs.shape:
        return 0 if len(theirs) and np.array_equal(ours, theirs) else np.inf
    return float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs))


def check(name: str) -> bool:
    theirs = do_job(name, [])
    with tempfile.TemporaryDirectory() as cache:
        if name == "sherpa_onnx":
            command = [str(PYTHON), "-m", "onnxcc", "onnxruntime-library"]
            library = subprocess.check_output(command, env=VARIABLES, text=True).strip()
            ours = do_job(name, [], ONNXCC_CACHE=cache, LD_PRELOAD=library)
        else:
            ours = do_job(name, ["-m", "onnxcc", "run", "--wait"], ONNXCC_CACHE=cache)
        libraries = len(list(Path(cache).glob("compiled/*/*/model.so")))
    error, speedup = (
        measure_error(ours.answer, theirs.answer),
        theirs.seconds / ours.seconds,
    )
    problems = [
        *["another answer"] * (not error <= TOLERANCE),
        *["not compiled"] * (libraries == 0 or "onnxruntime" in ours.servers),
        *["not faster"] * (speedup <= 1),
    ]
    print(
        f"{name:22} {libraries:9} {error:8.1g} {1e3 * theirs.seconds:12.0f} "
        f"{1e3 * ours.seconds:7.0f} {speedup:7.2f}x  {', '.join(problems) or 'ok'}",
        flush=True,
    )
    return not problems


def main() -> int | str:
    parser = argparse.ArgumentParser(prog="utils/dev applications", description=__doc__)
    parser.add_argument("names", metavar="NAME", nargs="*", help=", ".join(jobs.JOBS))
    parser.add_argument("--wheel", type=Path, help="default: build one")
    arguments = parser.parse_args()
    if unknown := {*arguments.names} - {*jobs.JOBS}:
        parser.error(f"no application is named {min(unknown)}")
    try:
        install(arguments.wheel or build_wheel())
        print(f"{'':22} libraries    error ONNX Runtime  onnxcc (ms)")
        return not all([check(name) for name in arguments.names or jobs.JOBS])  # noqa: C419
    except DevError as error:
        return f"error: {error}"


sys.exit(main())
