"""Other forms of a model, for calls that the first library refuses."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onnxcc import _loading
from onnxcc._binding import OrtValue
from onnxcc._compiler import format_shape
from onnxcc._errors import CompileError
from onnxcc._library import Library
from onnxcc._options import Settings
from onnxcc._values import TENSOR, NodeArg

GENERAL = "--general-program"
SHAPELESS, INITIALIZER = "input without a shape", "initializer "


def get_stamp(model: Path | bytes) -> tuple[int, ...] | None:
    if isinstance(model, bytes) or not model.exists():
        return None
    status = os.stat(model)
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass
class Origin:
    """What a session's library was compiled from."""

    model: Path | bytes
    flags: Sequence[str]
    settings: Settings

    def __post_init__(self) -> None:
        if isinstance(self.model, Path):
            self.path = self.model.absolute()
        self.stamp = get_stamp(self.model)

    def load(self, flags: Sequence[str] = ()) -> Library:
        return _loading.load_model(
            self.model, ["--guess-ranks", *self.flags, *flags], self.settings
        )

    def load_again(self, flags: Sequence[str]) -> Library:
        if isinstance(self.model, Path):
            self.model = self.path
        if get_stamp(self.model) != self.stamp:
            raise CompileError(f"{self.model!s} has changed since the session began")
        return self.load(flags)


def list_initializers(library: Library) -> dict[str, str]:
    """The type of each that a call may give, such as `float[2, 3]`."""
    return {
        key.removeprefix(INITIALIZER): value
        for key, value in library.properties
        if key.startswith(INITIALIZER)
    }


def choose_flags(
    library: Library, inputs: Sequence[NodeArg], feed: Mapping[str, Any]
) -> list[str]:
    """The flags for the initializers that a call gives, and for its ranks."""
    flags = [
        f"--as-input={name}" for name in list_initializers(library) if name in feed
    ]
    shapeless = library.get(SHAPELESS)
    for declared in inputs:
        is_open = declared.name in shapeless or not declared.shape
        if declared._kind != TENSOR or not is_open or declared.name not in feed:
            continue
        value = feed[declared.name]
        rank = len(value.shape() if isinstance(value, OrtValue) else np.shape(value))
        if rank != len(declared.shape) or declared.name in shapeless:
            flags.append(f"--shape={declared.name}={format_shape([None] * rank)}")
    return flags
