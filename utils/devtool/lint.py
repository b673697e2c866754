"""Checks the format, lint and types of every source file."""

from __future__ import annotations

import argparse
import os
import subprocess
from pathlib import Path
from typing import Iterator, Sequence

from devtool.common import CACHE, ROOT, DevError, announce
from devtool.environment import TOOLCHAIN
from devtool.tidy import run_tidy

C_SUFFIXES = {".c", ".cpp", ".h"}


def is_source_folder(folder: Path) -> bool:
    built = folder.parent == ROOT and folder.name.startswith(("build", "dist"))
    return not built and not folder.name.startswith((".", "__"))


def files_under(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = [name for name in folders if is_source_folder(Path(parent, name))]
        yield from (Path(parent, name) for name in names)


def passes(tool: str, options: Sequence[str], files: Sequence[Path]) -> bool:
    if not files:
        return True
    names = [str(file.relative_to(ROOT)) for file in files]
    command = [str(TOOLCHAIN.bin / tool), *options, *names]
    return not subprocess.call(command, cwd=ROOT, env=TOOLCHAIN.variables())


def lint(argument_list: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="utils/dev lint", description=__doc__)
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", type=Path, help="default: the whole tree")
    add("--fix", action="store_true", help="reformat, and apply ruff's fixes")
    add("--no-tidy", action="store_true", help="skip clang-tidy, the slow one")
    arguments = parser.parse_args(argument_list)

    paths = [path.resolve() for path in arguments.paths] or [ROOT]
    for path in paths:
        if not path.exists() or ROOT not in (path, *path.parents):
            raise DevError(f"{path} is not a file or folder of the project")
    files = sorted({file for path in paths for file in files_under(path)})
    c_files = [file for file in files if file.suffix in C_SUFFIXES]
    python = [
        f for f in files if f.suffix in (".py", ".pyi") or f == ROOT / "utils" / "dev"
    ]
    # mypy would take the stand-in for ONNX Runtime itself.
    untyped = {ROOT / "test", ROOT / "python" / "onnxcc" / "standin"}
    typed = [file for file in python if not untyped & {*file.parents}]

    fix = arguments.fix
    checks = {
        "clang-format": (["-i"] if fix else ["--dry-run", "--Werror"], c_files),
        "ruff check": (["--quiet", "--fix" if fix else "--no-fix"], python),
        "ruff format": (["--quiet"] if fix else ["--quiet", "--diff"], python),
        "mypy": (["--no-error-summary", f"--cache-dir={CACHE / 'mypy'}"], typed),
    }
    TOOLCHAIN.ensure()
    failed = []
    for name, (options, inputs) in checks.items():
        announce(name)
        tool, *subcommand = name.split()
        if not passes(tool, [*subcommand, *options], inputs):
            failed.append(name)
    if not arguments.no_tidy and not run_tidy(c_files):
        failed.append("clang-tidy")
    if failed:
        raise DevError(f"problems found by {', '.join(failed)}")
    return 0
