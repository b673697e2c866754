"""A compiled library that is loaded."""

import mmap
import os
from pathlib import Path

import numpy as np

from onnxcc import _native
from onnxcc._options import Settings
from onnxcc._values import PLAIN_DTYPES


def map_file(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class Library:
    """Keeps its files' contents at hand, whatever becomes of their names."""

    def __init__(self, path: Path, settings: Settings) -> None:
        path = path.absolute()
        self.model = _native.Model(os.fsencode(path), *settings, np.empty, PLAIN_DTYPES)
        self.properties = self.model.properties()
        self.code = map_file(path)
        self.companions = {
            name: map_file(path.with_name(name)) for name in self.get("weights file")
        }

    def get(self, key: str) -> list[str]:
        return [value for name, value in self.properties if name == key]
