"""From whatever a session is given to a loaded library, through the cache."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onnxcc import _native
from onnxcc._errors import CompileError
from onnxcc._library import Library
from onnxcc._options import SessionOptions
from onnxcc._values import PLAIN_DTYPES


class Recipe(NamedTuple):
    """What another process needs to make the same origin."""

    model: Path | bytes
    options: SessionOptions
    flags: Sequence[str]
    digest: str

    def follow(self) -> "Origin":
        origin = Origin(self.model, self.options, self.flags)
        if origin.native.digest != self.digest:
            raise CompileError(f"{self.model!s} has changed since the session began")
        return origin


class Origin:
    """A model or a compiled library, with what a session's options say of it."""

    def __init__(
        self,
        model: Path | bytes,
        options: SessionOptions,
        flags: Sequence[str] = (),
        companions: Mapping[str, bytes] = {},
    ) -> None:
        settings = options._to_native(flags)
        if isinstance(model, Path):
            self.native = _native.Origin.from_file(str(model), settings)
            model = model.absolute()
        else:
            self.native = _native.Origin.from_bytes(model, settings, companions)
        self.recipe = Recipe(model, copy.copy(options), flags, self.native.digest)
        if self.native.warning:
            warnings.warn(self.native.warning, stacklevel=1)

    def find(self, flags: Sequence[str] = ()) -> Library | None:
        """Does not compile."""
        found = self.native.load(
            flags, np.empty, PLAIN_DTYPES, False, False, False, None
        )
        return Library(found) if found else None

    def load(
        self,
        flags: Sequence[str] = (),
        stop: _native.Flag | None = None,
        *,
        shows_progress: bool = True,
        publishes: bool = False,
    ) -> Library:
        """`publishes` demands an entry in the cache, as readable as the model is."""
        found = self.native.load(
            flags, np.empty, PLAIN_DTYPES, True, shows_progress, publishes, stop
        )
        assert found
        return Library(found)
