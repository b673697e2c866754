"""The project's TableGen files, and what upstream's tools make of them."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from devtool.common import ROOT

INCLUDE = ROOT / "include" / "onnxcc"

Record = dict[str, Any]


def pass_files() -> list[Path]:
    """Those of the front end first, and those of the back end last."""
    place = {"Frontend": -1, "Codegen": 1}
    return sorted(
        INCLUDE.rglob("Passes.td"),
        key=lambda file: (place.get(file.relative_to(INCLUDE).parts[0], 0), file),
    )


def generate(tool: str, files: Sequence[Path], *flags: str) -> str:
    upstream = Path(shutil.which(tool) or tool).parent.parent / "include"
    return subprocess.check_output(
        [tool, f"-I{INCLUDE.parent}", f"-I{upstream}", *flags],
        input="".join(f'include "{file}"\n' for file in files),
        encoding="utf-8",
    )


class Records:
    """The definitions in some files."""

    def __init__(self, files: Sequence[Path]) -> None:
        self.by_name: dict[str, Record] = json.loads(
            generate("llvm-tblgen", files, "--dump-json")
        )

    def of_class(self, name: str) -> list[Record]:
        return [self.by_name[key] for key in self.by_name["!instanceof"][name]]
