"""ONNX Runtime's options. Many have nothing to change here."""

import copy
import enum
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from onnxcc import _native
from onnxcc._binding import unwrap
from onnxcc._environment import DEFAULTS, ignore, warn_of_other_providers
from onnxcc._errors import InvalidArgument
from onnxcc._unsupported import unsupported
from onnxcc._values import encode_tensor, get_element_type, make_plain

DATA_FOLDER = "session.model_external_initializers_file_folder_path"
MEMORY_LIMIT = "onnxcc.memory_limit"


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


class NoSuchEntry(InvalidArgument, KeyError):  # noqa: N818
    pass


@dataclass
class _Logging:
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    _entries: dict[str, str] = field(default_factory=dict)

    def _get_entry(self, key: str) -> str:
        if key not in self._entries:
            raise NoSuchEntry(f"the options have no entry {key!r}")
        return self._entries[key]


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
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    _denotations: dict[str, int] = field(default_factory=dict)
    _initializers: dict[str, Any] = field(default_factory=dict)
    _files: dict[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._cancels_loading = _native.Flag()

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: copy.copy(value)
            for name, value in vars(self).items()
            if name != "_cancels_loading"
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(SessionOptions()), **state)

    def add_free_dimension_override_by_name(self, name: str, value: int) -> None:
        """Compiles for one value of a symbolic size, if the model has it."""
        self._dims[name] = value

    def add_free_dimension_override_by_denotation(self, name: str, value: int) -> None:
        self._denotations[name] = value

    def add_initializer(self, name: str, ortvalue: Any) -> None:
        """Compiles with this value in place of the initializer's own."""
        self._initializers[name] = make_plain(unwrap(ortvalue))

    def add_external_initializers(
        self, names: Sequence[str], ortvalues: Sequence[Any]
    ) -> None:
        for name, value in zip(names, ortvalues, strict=True):
            self.add_initializer(name, value)

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        for name, buffer, length in zip(names, buffers, lengths, strict=True):
            self._files[name] = bytes(memoryview(buffer).cast("B")[:length])

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return self._get_entry(key)

    def set_load_cancellation_flag(self, value: bool) -> None:
        self._cancels_loading.value = value

    def add_provider(self, name: str, options: Mapping[str, str]) -> None:
        warn_of_other_providers([name])

    def has_providers(self) -> bool:
        return False

    set_provider_selection_policy = set_provider_selection_policy_delegate = ignore
    set_ep_context_data_read_func = clear_ep_context_data_read_func = ignore
    add_provider_for_devices = unsupported("add_provider_for_devices")
    register_custom_ops_library = unsupported("a custom operator library")

    def _to_native(self, flags: Sequence[str]) -> _native.Options:
        native, entries = _native.Options(), dict(self._entries)
        native.threads = max(self.intra_op_num_threads, 0)
        if not self.use_per_session_threads:
            native.threads = DEFAULTS.threads
        native.seed = DEFAULTS.seed
        native.keeps_memory = bool(self.enable_cpu_mem_arena)
        if self.enable_profiling:
            native.profile_prefix = os.fspath(self.profile_file_prefix)
        native.optimized_path = os.fspath(self.optimized_model_filepath)
        if entries.get("session.use_env_allocators") == "1":
            entries.setdefault(MEMORY_LIMIT, f"{DEFAULTS.memory_limit >> 10}K")
        native.entries = {key: str(value) for key, value in entries.items()}
        native.flags = flags
        native.dims, native.denotations = self._dims, self._denotations
        for name, array in self._initializers.items():
            tensor = encode_tensor(array, get_element_type(array.dtype))
            native.add_initializer(name, tensor)
        for name, contents in self._files.items():
            native.add_file(name, contents)
        return native


class RunOptions(_Logging):
    only_execute_path_to_fetches = False

    def __init__(self, *, terminate: bool = False, **logging: Any) -> None:
        super().__init__(**logging)
        self._terminate, self._shrinks = _native.Flag(), False
        self.terminate = terminate

    @property
    def terminate(self) -> bool:
        """Ends the calls that have these options, running ones too."""
        return self._terminate.value

    @terminate.setter
    def terminate(self, value: bool) -> None:
        self._terminate.value = bool(value)

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value
        self._shrinks = any(_native.asks_to_shrink(*e) for e in self._entries.items())

    def get_run_config_entry(self, key: str) -> str:
        return self._get_entry(key)

    add_active_adapter = unsupported("a LoRA adapter")
