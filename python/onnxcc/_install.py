"""Puts onnxcc in ONNX Runtime's place, for code that imports `onnxruntime`."""

import functools
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxcc._takeover import Takeover

STANDIN = Path(__file__).with_name("standin")


@functools.cache
def take_over(onnxruntime: ModuleType) -> "Takeover":
    from onnxcc._takeover import Takeover

    return Takeover(onnxruntime)


def install(*, wait: bool = False) -> None:
    """Makes each `onnxruntime.InferenceSession` from now on run compiled code.

    Where ONNX Runtime is installed, it serves what we refuse, and a cold model
    until that is compiled, unless we are to `wait`.
    """
    if not importlib.util.find_spec("onnxruntime"):
        sys.modules.pop("onnxruntime", None)
        sys.path.insert(0, str(STANDIN))
    onnxruntime = importlib.import_module("onnxruntime")
    if not onnxruntime.InferenceSession.__module__.startswith("onnxcc"):
        take_over(onnxruntime).waits = wait
