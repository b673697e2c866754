"""The package's build backend: scikit-build-core, with our toolchain.

If MLIR_DIR is set, the dependencies are left for CMake to find instead.
"""

from __future__ import annotations

import os
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

from devtool.build import cmake_settings
from devtool.environment import TOOLCHAIN

__all__ = ["build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = dict(config_settings or {})
    if "MLIR_DIR" not in os.environ:
        TOOLCHAIN.ensure()
        os.environ["CMAKE_EXECUTABLE"] = str(TOOLCHAIN.bin / "cmake")
        os.environ["CMAKE_GENERATOR"] = "Ninja"
        os.environ["PATH"] += f"{os.pathsep}{TOOLCHAIN.bin}"
        for name, value in cmake_settings().items():
            if not name.startswith("Python"):
                settings.setdefault(f"cmake.define.{name}", str(value))
    return str(build.build_wheel(wheel_directory, settings, metadata_directory))
