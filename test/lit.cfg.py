"""How lit finds and runs the tests. docs/development.md lists the substitutions."""

import os
import shlex
import shutil
import sys
from pathlib import Path

source = Path(config.source_root)
build = Path(config.build_root)

sys.path.append(str(source / "utils"))
from devtool.build import SANITIZER_VARIABLES  # noqa: E402
from devtool.lit_format import Format  # noqa: E402

config.name = "onnxcc"
config.test_format = Format()
config.suffixes = [".mlir", ".onnxtxt", ".test", ".py", ".c", ".cpp"]
config.excludes = ["Inputs", "lit.cfg.py", "lit.local.cfg"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

# FileCheck's folder also holds `not`, `count` and `split-file`.
folders = [build / "bin", Path(config.filecheck).parent, config.llvm_tools_dir]
config.environment["PATH"] = os.pathsep.join(
    [*map(str, folders), config.environment["PATH"]]
)
config.environment["ONNXCC_BIN"] = str(build / "bin")
config.environment["PYTHONPATH"] = f"{source / 'utils'}{os.pathsep}{build / 'python'}"
config.environment["ONNXCC_CACHE"] = str(build / "test" / "cache")
config.environment["ONNXCC_CACHE_SIZE"] = "200M"
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

python = shlex.quote(config.python)
config.substitutions += [
    ("%check-model", f"{python} -m harness.check_model"),
    ("%python", python),
    ("%bin", shlex.quote(str(build / "bin"))),
    ("%build", shlex.quote(str(build))),
    ("%cmake", shlex.quote(config.cmake)),
    ("%cc", shlex.quote(config.cc)),
    ("%cxx", shlex.quote(config.cxx)),
    ("%root", shlex.quote(str(source))),
]

# A test that runs code built for a named CPU says so, as in `REQUIRES: avx2`.
host = set(Path("/proc/cpuinfo").read_text().split())
for feature, flags in {
    "avx2": {"avx2", "fma", "f16c", "bmi2"},
    "avx512": {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
    "avx512-bf16": {"avx512_bf16"},
    "avx512-vnni": {"avx512_vnni"},
    "avx-vnni": {"avx_vnni"},
}.items():
    if flags <= host:
        config.available_features.add(feature)

# Clang's headers come with it, for the plugin that `utils/dev lint` builds.
if Path(config.llvm_tools_dir, "..", "include", "clang-tidy").exists():
    config.available_features.add("clang-tidy")

if list(build.glob("python/onnxcc/_native*.so")):
    config.available_features.add("python-package")

if (build / "ort" / "libonnxruntime.so").exists():
    config.available_features.add("ort-api")
    config.substitutions.append(
        ("%ort-prefix", shlex.quote(config.llvm_tools_dir + "/.."))
    )

# Debian's qemu-user and libc6-dev-arm64-cross.
if shutil.which("qemu-aarch64") and Path("/usr/aarch64-linux-gnu/lib/crt1.o").exists():
    config.available_features.add("aarch64")
if shutil.which("qemu-x86_64"):
    config.available_features.add("qemu")

for feature, programs in {
    "chromium": ["chromium"],
    "musl": ["musl-gcc"],
    "node": ["node"],
    "wine": ["wine", "x86_64-w64-mingw32-gcc"],
}.items():
    if all(map(shutil.which, programs)):
        config.available_features.add(feature)
config.environment["WINEPREFIX"] = str(build / "test" / "wine")

if config.is_sanitized:
    config.available_features.add("sanitized")
    config.environment |= SANITIZER_VARIABLES
