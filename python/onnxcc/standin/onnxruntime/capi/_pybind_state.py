"""Another name for the native module."""

from onnxruntime.capi.onnxruntime_pybind11_state import *  # noqa: F403
