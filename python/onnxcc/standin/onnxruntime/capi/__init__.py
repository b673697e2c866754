"""The modules from which packages import ONNX Runtime's classes and exceptions."""

from onnxruntime.capi import _pybind_state as _pybind_state
from onnxruntime.capi import onnxruntime_pybind11_state as onnxruntime_pybind11_state
