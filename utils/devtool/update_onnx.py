"""Moves the project to another release of onnx, and rewrites all that follows from it."""

from __future__ import annotations

import argparse
import re

from devtool.build import build
from devtool.common import ROOT, run
from devtool.environment import TOOLCHAIN


def update_onnx(argument_list: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="utils/dev update-onnx", description=__doc__)
    parser.add_argument("version", help="as the package has it, such as 1.24.0")
    version = parser.parse_args(argument_list).version
    pinned = re.sub(r"(?<=- onnx==)\S+", version, TOOLCHAIN.file.read_text())
    TOOLCHAIN.file.write_text(pinned)
    TOOLCHAIN.ensure()
    generate = [TOOLCHAIN.python, ROOT / "utils" / "gen_ops.py"]
    run(generate, "generate the ops", TOOLCHAIN.variables())
    build()
    for module, argument in (
        ("conformance", "--update"),
        ("operators_page", ROOT / "docs" / "operators.md"),
        ("reference_pages", ROOT / "docs" / "reference"),
    ):
        TOOLCHAIN.run_step(f"harness.{module}", [str(argument)], f"run {module}")
    return 0
