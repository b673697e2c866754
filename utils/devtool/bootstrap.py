"""Gets py-rattler, the conda project's installer, with no root and no conda tool."""

from __future__ import annotations

import importlib.util
import os
import shutil
import sys
import venv
from pathlib import Path

from devtool.common import DevError, run

# pip takes the newest release that runs on this Python.
RATTLER = "py-rattler>=0.9,<0.31"

PIP_INSTALL = ["install", "--quiet", "--only-binary=:all:"]
PIP_VARIABLES = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_ROOT_USER_ACTION": "ignore",
    "PIP_USER": "0",
}


def find_pip(scratch: Path) -> list[str]:
    """Returns a command that runs pip on this Python."""
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    if importlib.util.find_spec("ensurepip"):
        venv.create(scratch / "venv", with_pip=True)
        return [str(scratch / "venv" / "bin" / "python"), "-m", "pip"]
    if shutil.which("apt-get"):
        # Debian and Ubuntu package both apart from Python. Any user may
        # download and unpack a package, and pip runs from inside its wheel.
        doing = "get pip: install the package python3-pip"
        run(["apt-get", "-qq", "download", "python3-pip-whl"], doing, cwd=scratch)
        run(["dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch], doing)
        return [sys.executable, str(next(scratch.rglob("pip-*.whl")) / "pip")]
    raise DevError(f"{sys.executable} has neither pip nor ensurepip: install one")


def fetch_rattler(scratch: Path) -> Path:
    """The folder to import py-rattler from. If need be, it is put under `scratch`."""
    present = importlib.util.find_spec("rattler")
    if present and present.origin:
        return Path(present.origin).parents[1]
    target = scratch / "site"
    run(
        [*find_pip(scratch), *PIP_INSTALL, f"--target={target}", RATTLER],
        f"install {RATTLER}",
        dict(os.environ, **PIP_VARIABLES),
    )
    return target
