"""Conda environments in the cache folder, each kept equal to an environment file."""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple, Sequence

from devtool import bootstrap
from devtool.common import BUILD, CACHE, ROOT, announce, run


class Packages(NamedTuple):
    conda: list[str]
    pip: list[str]


def read_packages(text: str) -> Packages:
    """Reads an environment file whose `pip:` list, if any, comes last."""
    packages = Packages([], [])
    current = packages.conda
    for line in text.partition("dependencies:\n")[2].splitlines():
        item = line.partition("#")[0].strip()
        if item == "- pip:":
            current = packages.pip
        elif item.startswith("- "):
            current.append(item[2:])
    return packages


class Environment:
    def __init__(self, name: str, file: Path) -> None:
        self.name = name
        self.file = file
        self.prefix = CACHE / name
        self.bin = self.prefix / "bin"
        self.python = self.bin / "python"
        # An environment cannot be moved into place, since its files hold its
        # path. Instead this file exists while it changes, and an installation
        # that finds it starts again from nothing.
        self.unfinished = CACHE / f"{name}.unfinished"

    def variables(self) -> dict[str, str]:
        """The process environment in which its programs run."""
        variables = dict(os.environ)
        variables.pop("PYTHONHOME", None)
        variables.update(
            PATH=f"{self.bin}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            PYTHONPATH=f"{ROOT / 'utils'}{os.pathsep}{BUILD / 'python'}",
            PYTHONNOUSERSITE="1",
        )
        return variables

    def run_module(self, module: str, arguments: Sequence[str]) -> int:
        """Runs a module of utils/ and returns its exit status."""
        command = [str(self.python), "-m", module, *arguments]
        return subprocess.call(command, env=self.variables())

    def run_step(self, module: str, arguments: Sequence[str], doing: str) -> None:
        """Runs a module of utils/ as a step that must succeed."""
        run([self.python, "-m", module, *arguments], doing, self.variables())

    def ensure(self) -> None:
        """Installs or updates the environment, if its package list has changed."""
        packages = read_packages(self.file.read_text())
        listing = "\n".join([*sorted(packages.conda), "pip:", *sorted(packages.pip)])
        stamp = self.prefix / ".onnxcc-packages"
        CACHE.mkdir(parents=True, exist_ok=True)
        with (CACHE / f"{self.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self.unfinished.exists():
                shutil.rmtree(self.prefix, ignore_errors=True)
            elif stamp.exists() and stamp.read_text() == listing:
                return
            announce(f"Installing the {self.name} environment in {self.prefix}")
            self._install(packages)
            stamp.write_text(listing)
            self.unfinished.unlink()

    def _install(self, packages: Packages) -> None:
        with tempfile.TemporaryDirectory() as folder:
            rattler = bootstrap.fetch_rattler(Path(folder))
            variables = dict(os.environ, PYTHONPATH=str(rattler))
            variables.setdefault("RATTLER_CACHE_DIR", str(CACHE / "packages"))
            script = Path(__file__).with_name("conda_install.py")
            run(
                [sys.executable, script, self.prefix, self.unfinished, *packages.conda],
                f"install the packages of {self.file}",
                variables,
            )
        if packages.pip:
            self._install_with_pip(packages.pip)

    def _install_with_pip(self, packages: Sequence[str], *options: str) -> None:
        install = [*bootstrap.PIP_INSTALL, "--no-deps", *options, *packages]
        run(
            [str(self.python), "-m", "pip", *install],
            f"install {', '.join(packages)}",
            dict(self.variables(), **bootstrap.PIP_VARIABLES),
        )


TOOLCHAIN = Environment("toolchain", ROOT / "environment.yml")
EXPORT = Environment("export", ROOT / "utils" / "suite" / "environment.yml")
JAX = Environment("jax", ROOT / "utils" / "suite" / "exporters" / "jax.yml")


class Extension(Environment):
    """The `pip:` packages of a file, on top of an environment that stays as it is."""

    def __init__(self, name: str, file: Path, base: Environment) -> None:
        super().__init__(name, file)
        self.base = base
        self.bin = base.bin
        self.python = base.python

    def variables(self) -> dict[str, str]:
        variables = super().variables()
        variables["PYTHONPATH"] += f"{os.pathsep}{self.prefix}"
        return variables

    def ensure(self) -> None:
        self.base.ensure()
        super().ensure()

    def _install(self, packages: Packages) -> None:
        self.unfinished.touch()
        shutil.rmtree(self.prefix, ignore_errors=True)
        TOOLCHAIN._install_with_pip(packages.pip, f"--target={self.prefix}")
