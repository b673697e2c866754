"""What the benchmark says about the hardware."""

import platform
import re
import subprocess
import tempfile
from pathlib import Path

from devtool.common import JOBS


def describe() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)$", info, re.MULTILINE)
    parts = [name[1] if name else platform.machine(), f"{JOBS} logical cores"]
    vectors = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    parts += [title for flag, title in vectors.items() if flag in info.split()][:1]
    return ", ".join(parts)


def measure_peak(cpu: str, threads: int) -> float:
    """The GFLOP/s of multiply-adds in registers, with the instructions of `cpu`."""
    source = Path(__file__).with_name("peak.c")
    flags = ["-O3", f"-march={cpu}", "-mprefer-vector-width=512", "-pthread"]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "peak")
        subprocess.check_call(["clang", *flags, source, "-o", program])
        return float(subprocess.check_output([program, str(threads)]))
