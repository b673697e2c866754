"""Configures and builds build/ with the toolchain."""

from __future__ import annotations

from typing import Sequence

from devtool.common import BUILD, CACHE, JOBS, ROOT, announce, run
from devtool.environment import TOOLCHAIN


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


def configure() -> None:
    """Creates build/. One that exists keeps the settings it has."""
    TOOLCHAIN.ensure()
    if (BUILD / "build.ninja").exists():
        return
    announce("Configuring")
    settings = [f"-D{name}={value}" for name, value in cmake_settings().items()]
    run(
        [TOOLCHAIN.bin / "cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", *settings],
        "configure the build",
        TOOLCHAIN.variables(),
    )


def build(targets: Sequence[str] = ()) -> None:
    configure()
    announce("Building")
    run(
        [TOOLCHAIN.bin / "ninja", "-C", BUILD, f"-j{JOBS}", *targets],
        "build",
        TOOLCHAIN.variables(),
    )
