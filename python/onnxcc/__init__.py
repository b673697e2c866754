"""Compiles ONNX models to native code, and runs them as ONNX Runtime would."""

from onnxcc._binding import IOBinding, OrtValue, copy_tensors
from onnxcc._compiler import compile
from onnxcc._environment import (
    OrtAllocatorType,
    OrtArenaCfg,
    OrtDevice,
    OrtMemoryInfo,
    OrtMemType,
    create_and_register_allocator,
    create_and_register_allocator_v2,
    disable_telemetry_events,
    enable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_build_info,
    get_device,
    get_ep_devices,
    get_version_string,
    has_collective_ops,
    preload_dlls,
    print_debug_info,
    set_default_logger_callback,
    set_default_logger_severity,
    set_default_logger_verbosity,
    set_global_thread_pool_sizes,
    set_seed,
)
from onnxcc._errors import (
    Cancelled,
    CompileError,
    Error,
    FallbackWarning,
    InvalidArgument,
    LoadError,
    OutOfMemory,
    RunError,
    Unsupported,
)
from onnxcc._install import install
from onnxcc._jax import JaxFunction, from_jax
from onnxcc._native import VERSION as __version__  # noqa: N811
from onnxcc._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from onnxcc._session import InferenceSession, ModelMetadata
from onnxcc._unsupported import MISSING
from onnxcc._values import NodeArg

__all__ = [
    "Cancelled",
    "CompileError",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "FallbackWarning",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "InvalidArgument",
    "JaxFunction",
    "LoadError",
    "ModelMetadata",
    "NodeArg",
    "OrtAllocatorType",
    "OrtArenaCfg",
    "OrtDevice",
    "OrtMemType",
    "OrtMemoryInfo",
    "OrtValue",
    "OutOfMemory",
    "RunError",
    "RunOptions",
    "SessionIOBinding",
    "SessionOptions",
    "Unsupported",
    "__version__",
    "compile",
    "copy_tensors",
    "create_and_register_allocator",
    "create_and_register_allocator_v2",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "from_jax",
    "get_all_providers",
    "get_available_providers",
    "get_build_info",
    "get_device",
    "get_ep_devices",
    "get_version_string",
    "has_collective_ops",
    "install",
    "preload_dlls",
    "print_debug_info",
    "set_default_logger_callback",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_global_thread_pool_sizes",
    "set_seed",
]

SessionIOBinding = IOBinding


def __getattr__(name: str) -> type:
    if name not in MISSING:
        raise AttributeError(f"module 'onnxcc' has no attribute {name!r}")
    return MISSING[name]
