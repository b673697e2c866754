"""Runs the lit tests and counts their results."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Sequence

from devtool.common import JOBS, ROOT, DevError, announce
from devtool.environment import TOOLCHAIN

TESTS = ROOT / "test"

# Any other result is a failure. A test that a filter excludes is not counted.
OUTCOMES = {
    "PASS": "passed",
    "XFAIL": "passed",
    "UNSUPPORTED": "skipped",
    "SKIPPED": "skipped",
    "EXCLUDED": "excluded",
}


def in_build_tree(argument: str, build: Path) -> Path | None:
    """The path by which lit knows a test or a folder of tests, if this is one."""
    path = Path(argument).resolve()
    for base in (TESTS, build / "test"):
        if base in (path, *path.parents):
            return build / "test" / path.relative_to(base)
    return None


def run_tests(arguments: Sequence[str], build: Path) -> int:
    """`arguments` are paths under test/, and options for lit."""
    paths = [in_build_tree(argument, build) for argument in arguments]
    lit_arguments = [path or argument for path, argument in zip(paths, arguments)]
    if not any(paths):
        lit_arguments.append(build / "test")

    announce("Testing")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        status = subprocess.call(
            [TOOLCHAIN.bin / "lit", "-sv", f"-j{JOBS}", "-o", report, *lit_arguments],
            env=TOOLCHAIN.variables(),
        )
        if not report.exists():
            raise DevError("lit ran no test")
        tests = json.loads(report.read_text())["tests"]
    counts = Counter(OUTCOMES.get(test["code"], "failed") for test in tests)
    print(
        ", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped"))
    )
    return status
