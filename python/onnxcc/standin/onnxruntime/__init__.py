"""Stands for ONNX Runtime where that is not installed. See `onnxcc.install`."""

from typing import Any

import onnxcc
from onnxcc import *  # noqa: F403
from onnxruntime import capi as capi

__version__ = version = onnxcc.get_version_string()
package_name, cuda_version = "onnxruntime", ""


def __getattr__(name: str) -> Any:
    return onnxcc.__getattr__(name)
