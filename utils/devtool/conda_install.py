"""usage: conda_install.py PREFIX MARKER SPEC...

Makes PREFIX hold the conda-forge packages SPEC, and creates the file MARKER
before it changes anything. Runs with py-rattler on the path.
"""

from __future__ import annotations

import asyncio
import os
import sys
from pathlib import Path

from rattler import PrefixRecord, VirtualPackage, install, solve


async def update(prefix: Path, marker: Path, specs: list[str]) -> None:
    # Preferring what is installed keeps the compiler, and so ccache's objects.
    installed = [
        PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")
    ]
    records = await solve(
        ["conda-forge"],
        specs,
        locked_packages=installed,
        virtual_packages=VirtualPackage.detect(),
    )
    marker.touch()
    await install(records, prefix, show_progress=sys.stderr.isatty())


def main() -> None:
    try:
        asyncio.run(update(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # rattler's exceptions share no other base.
        print(f"error: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    # rattler's threads outlive its calls, and crash an interpreter that shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
