"""What ONNX Runtime's module has for the whole process: providers, memory and logging."""

import enum
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from onnxcc._errors import InvalidArgument
from onnxcc._native import VERSION
from onnxcc._unsupported import unsupported

CPU = "CPUExecutionProvider"
# The release whose interface this is.
ORT_VERSION = "1.32.0"

Providers = Sequence[str | tuple[str, dict[Any, Any]]]


@dataclass
class Defaults:
    """For the sessions that are made from now on."""

    # Zero means none, for each.
    seed: int = 0
    threads: int = 0
    memory_limit: int = 0


DEFAULTS = Defaults()


def set_seed(seed: int) -> None:
    """Seeds the random operators that have no seed of their own."""
    DEFAULTS.seed = (2 * seed + 1) % 2**64


def set_global_thread_pool_sizes(
    intra_op_num_threads: int = 0, inter_op_num_threads: int = 0
) -> None:
    DEFAULTS.threads = intra_op_num_threads


def name_providers(providers: Providers | None) -> list[str]:
    return [p if isinstance(p, str) else p[0] for p in providers or ()]


def warn_of_other_providers(providers: Providers | None) -> None:
    for name in name_providers(providers):
        if name != CPU:
            message = f"provider {name!r} is not available; the model runs on the CPU"
            warnings.warn(message, stacklevel=3)


def get_available_providers() -> list[str]:
    return [CPU]


def get_all_providers() -> list[str]:
    return [CPU]


def get_ep_devices() -> list[object]:
    return []


def get_device() -> str:
    return "CPU"


def get_version_string() -> str:
    return ORT_VERSION


def get_build_info() -> str:
    return f"ORT Build Info: onnxcc {VERSION}"


def print_debug_info() -> None:
    print(get_build_info())


def has_collective_ops() -> bool:
    return False


def ignore(*arguments: object, **keywords: object) -> None:
    """Has no effect: there is no log, no telemetry and no other device."""


set_default_logger_severity = set_default_logger_verbosity = ignore
set_default_logger_callback = preload_dlls = ignore
disable_telemetry_events = enable_telemetry_events = ignore


def check_device(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise InvalidArgument(f"the device is {device_type!r}, expected 'cpu'")


class OrtDevice:
    """The CPU."""

    @staticmethod
    def make(ort_device_name: str, device_id: int, vendor_id: int = -1) -> "OrtDevice":
        check_device(ort_device_name)
        return OrtDevice()

    def device_id(self) -> int:
        return 0

    device_type = device_mem_type = device_vendor_id = device_id


class OrtAllocatorType(enum.IntEnum):
    INVALID = -1
    ORT_DEVICE_ALLOCATOR = 0
    ORT_ARENA_ALLOCATOR = 1


class OrtMemType(enum.IntEnum):
    CPU_INPUT = -2
    CPU_OUTPUT = CPU = -1
    DEFAULT = 0


@dataclass(frozen=True)
class OrtMemoryInfo:
    name: str = "Cpu"
    allocator_type: OrtAllocatorType = OrtAllocatorType.ORT_DEVICE_ALLOCATOR
    device_id: int = 0
    mem_type: OrtMemType = OrtMemType.DEFAULT

    device_mem_type = device_vendor_id = 0
    create_v2 = unsupported("OrtMemoryInfo.create_v2")

    def __post_init__(self) -> None:
        check_device(self.name)


class OrtArenaCfg:
    """Only the limit counts."""

    max_mem = 0
    arena_extend_strategy = initial_chunk_size_bytes = max_dead_bytes_per_chunk = -1
    initial_growth_chunk_size_bytes = max_power_of_two_extend_bytes = -1

    def __init__(self, max_mem: int | Mapping[str, int], *others: int) -> None:
        self.max_mem = (
            max_mem if isinstance(max_mem, int) else max_mem.get("max_mem", 0)
        )


def create_and_register_allocator(
    mem_info: OrtMemoryInfo, arena_cfg: OrtArenaCfg | None = None
) -> None:
    """Limits the sessions that have the entry `session.use_env_allocators`."""
    DEFAULTS.memory_limit = arena_cfg.max_mem if arena_cfg else 0


def create_and_register_allocator_v2(
    provider: str,
    mem_info: OrtMemoryInfo,
    options: Mapping[str, str],
    arena_cfg: OrtArenaCfg | None = None,
) -> None:
    create_and_register_allocator(mem_info, arena_cfg)
