"""Compiles ONNX models to native code, and runs them as ONNX Runtime would."""

from onnxcc._binding import IOBinding, OrtValue
from onnxcc._compiler import compile
from onnxcc._errors import (
    CompileError,
    Error,
    InvalidArgument,
    LoadError,
    OutOfMemory,
    RunError,
)
from onnxcc._jax import JaxFunction, from_jax
from onnxcc._native import VERSION as __version__  # noqa: N811
from onnxcc._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_device,
    set_default_logger_severity,
    set_default_logger_verbosity,
)
from onnxcc._session import InferenceSession, ModelMetadata
from onnxcc._values import NodeArg

__all__ = [
    "CompileError",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "InvalidArgument",
    "JaxFunction",
    "LoadError",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "OutOfMemory",
    "RunError",
    "RunOptions",
    "SessionOptions",
    "__version__",
    "compile",
    "disable_telemetry_events",
    "from_jax",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]
