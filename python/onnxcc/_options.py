"""ONNX Runtime's options and providers. Most have nothing to change here."""

import enum
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CPU = "CPUExecutionProvider"
DATA_FOLDER = "session.model_external_initializers_file_folder_path"
FLUSHING = "session.set_denormal_as_zero"

Providers = Sequence[str | tuple[str, dict[Any, Any]]]


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class Settings(NamedTuple):
    """What a library is loaded with."""

    threads: int
    flushes_subnormals: bool


@dataclass
class _Logging:
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    _entries: dict[str, str] = field(default_factory=dict)


@dataclass
class SessionOptions(_Logging):
    # The most threads that one call uses. Zero means every core.
    intra_op_num_threads: int = 0
    _dims: dict[str, int] = field(default_factory=dict)

    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = (
        GraphOptimizationLevel.ORT_ENABLE_ALL
    )
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = ""
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False

    def add_free_dimension_override_by_name(self, name: str, value: int) -> None:
        """Compiles for one value of a symbolic size."""
        self._dims[name] = value

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return self._entries[key]

    def _get_settings(self) -> Settings:
        return Settings(self.intra_op_num_threads, self._entries.get(FLUSHING) == "1")


@dataclass
class RunOptions(_Logging):
    # Makes calls fail that start from now on.
    terminate: bool = False
    only_execute_path_to_fetches: bool = False

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return self._entries[key]


def warn_of_other_providers(providers: Providers | None) -> None:
    for provider in providers or ():
        if (name := provider if isinstance(provider, str) else provider[0]) != CPU:
            message = f"provider {name!r} is not available; the model runs on the CPU"
            warnings.warn(message, stacklevel=3)


def get_available_providers() -> list[str]:
    return [CPU]


def get_all_providers() -> list[str]:
    return [CPU]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Has no effect: nothing is logged."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Has no effect: nothing is logged."""


def disable_telemetry_events() -> None:
    """Has no effect: there are none."""
