"""Runs compiled models on CPUs that QEMU emulates."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from devtool.common import ROOT
from harness import seeded, tools
from harness.compare import Tolerance, differences
from harness.reference import with_onnxruntime

RUNNER = ROOT / "test" / "Output" / "Inputs" / "run-raw.c"
# Debian's libc6-dev-arm64-cross.
AARCH64 = Path("/usr/aarch64-linux-gnu")


class Emulated:
    """A model of fixed sizes, compiled and linked into a program in `work`."""

    def __init__(
        self, model: onnx.ModelProto, work: Path, flags: Sequence[str]
    ) -> None:
        self.graph, self.program = model.graph, work / "run"
        self.is_aarch64 = any("aarch64" in flag for flag in flags)
        file = work / "model.onnx"
        onnx.save(model, file)
        self.feeds = seeded.random_feeds(model.graph, {}, {}, 0)
        self.expected = [
            np.asarray(value) for value in with_onnxruntime(file)(self.feeds)
        ]
        library = tools.compile_model(file, work / "model.so", flags)
        command: list[str | Path] = [
            "clang",
            f"-I{work}",
            RUNNER,
            library,
            f"-Wl,-rpath,{work}",
            "-o",
            self.program,
        ]
        if self.is_aarch64:
            command += ["--target=aarch64-linux-gnu", "-fuse-ld=lld", "-nostdlib"]
            command += ["-nostdlibinc", f"-I{AARCH64}/include"]
            command += [AARCH64 / "lib" / name for name in ("Scrt1.o", "libc.so.6")]
        subprocess.check_call(command)

    def run(self, cpu: str) -> str:
        """Returns what the program reports. If it runs, its outputs must be right."""
        emulator = (
            ["qemu-aarch64", "-L", str(AARCH64)] if self.is_aarch64 else ["qemu-x86_64"]
        )
        data = b"".join(np.asarray(array).tobytes() for array in self.feeds.values())
        result = subprocess.run(
            [*emulator, "-cpu", cpu, self.program],
            input=data,
            capture_output=True,
            check=False,
        )
        assert result.returncode in (0, 1), result.stderr
        if result.returncode == 0:
            ends = np.cumsum([array.nbytes for array in self.expected])
            actual = [
                np.frombuffer(
                    result.stdout[end - like.nbytes : end], like.dtype
                ).reshape(like.shape)
                for like, end in zip(self.expected, ends, strict=True)
            ]
            problems = list(differences(self.graph, actual, self.expected, Tolerance()))
            assert not problems, "\n".join(problems)
        return result.stderr.decode().splitlines()[-1]
