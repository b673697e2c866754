"""Configures and builds build/ with the toolchain."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from devtool.common import BUILD, CACHE, JOBS, ROOT, announce, run
from devtool.environment import TOOLCHAIN

SANITIZED = ROOT / "build-sanitized"

# MLIR's and protobuf's libraries are not instrumented, so what their inline code
# would poison, the rest would not unpoison. The tools leak on purpose at exit.
SANITIZER_VARIABLES = {
    "ASAN_OPTIONS": "abort_on_error=1:allocator_may_return_null=1:allow_user_poisoning=0"
    ":detect_container_overflow=0:detect_leaks=0:max_allocation_size_mb=3000",
    "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1",
}


def cmake_settings() -> dict[str, object]:
    # These keep the checkout's path out of ccache's keys and let it cache files
    # that use the precompiled header, so that clones share their objects. They
    # are on its command line so that a plain `ninja -C build` has them too.
    ccache = [
        str(TOOLCHAIN.bin / "ccache"),
        f"cache_dir={CACHE / 'ccache'}",
        f"base_dir={ROOT}",
        "hash_dir=false",
        "depend_mode=true",
        "sloppiness=pch_defines,time_macros,include_file_mtime,include_file_ctime",
    ]
    return {
        "CMAKE_C_COMPILER": TOOLCHAIN.bin / "clang",
        "CMAKE_CXX_COMPILER": TOOLCHAIN.bin / "clang++",
        "CMAKE_CXX_COMPILER_LAUNCHER": ";".join(ccache),
        "CMAKE_LINKER_TYPE": "LLD",
        "CMAKE_MAKE_PROGRAM": TOOLCHAIN.bin / "ninja",
        "CMAKE_PREFIX_PATH": TOOLCHAIN.prefix,
        "ONNXCC_PCH_DIR": CACHE / "pch",
        "Python_EXECUTABLE": TOOLCHAIN.python,
    }


def configure(folder: Path = BUILD) -> None:
    """Creates a build folder. One that exists keeps the settings it has."""
    TOOLCHAIN.ensure()
    if (folder / "build.ninja").exists():
        return
    announce("Configuring")
    settings = [f"-D{name}={value}" for name, value in cmake_settings().items()]
    if folder == SANITIZED:
        settings.append("-DONNXCC_SANITIZE=ON")
    run(
        [TOOLCHAIN.bin / "cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *settings],
        "configure the build",
        TOOLCHAIN.variables(),
    )


def build(targets: Sequence[str] = (), folder: Path = BUILD) -> None:
    configure(folder)
    announce("Building")
    run(
        [TOOLCHAIN.bin / "ninja", "-C", folder, f"-j{JOBS}", *targets],
        "build",
        TOOLCHAIN.variables(),
    )
