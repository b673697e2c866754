"""Builds a wheel that needs nothing of the toolchain."""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

from devtool import bootstrap
from devtool.common import ROOT, announce, run
from devtool.environment import TOOLCHAIN, Environment

# The glibc of the toolchain's sysroot.
PLATFORM = "manylinux_2_34_x86_64"
PYTHON = Environment("wheel", Path(__file__).with_name("wheel.yml"))


def make_wheel(argument_list: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="utils/dev wheel", description=__doc__)
    parser.add_argument("--python", help="build for this one; default: 3.12 and later")
    print(build_wheel(parser.parse_args(argument_list).python))
    return 0


def build_wheel(python: str | Path | None = None) -> Path:
    if not python:
        PYTHON.ensure()
        python = PYTHON.python
    TOOLCHAIN.ensure()
    announce("Building the wheel")
    variables = dict(TOOLCHAIN.variables(), PYTHONPATH="", **bootstrap.PIP_VARIABLES)
    dist = ROOT / "dist"
    dist.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        run(
            [python, "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT],
            "build the wheel",
            variables,
        )
        retag: list[str | Path] = [
            TOOLCHAIN.python,
            "-m",
            "wheel",
            "tags",
            "--remove",
            f"--platform-tag={PLATFORM}",
        ]
        run([*retag, *Path(folder).glob("*.whl")], "tag the wheel", variables)
        (wheel,) = Path(folder).glob("*.whl")
        return Path(shutil.copy(wheel, dist))
