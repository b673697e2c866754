"""onnx-translate and onnx-run, called as a user calls them."""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx

from devtool.common import BUILD
from harness import targets
from harness.values import Value, read_outputs

BIN = Path(os.environ.get("ONNXCC_BIN") or BUILD / "bin")

# Far above what any model needs; it only turns a hang into a failure.
TIMEOUT_SECONDS = 600


class ToolError(Exception):
    def __init__(self, command: list[str], status: int | None, stderr: str) -> None:
        self.tool = Path(command[0]).name
        self.status = status
        self.stderr = stderr
        if status is None:
            self.ending = f"did not end in {TIMEOUT_SECONDS} s"
        elif status < 0:
            self.ending = f"died of signal {-status}"
        else:
            self.ending = f"exited with {status}"
        super().__init__(f"`{shlex.join(command)}` {self.ending}:\n{stderr.rstrip()}")


def call(tool: str, *arguments: str | Path) -> str:
    """Runs one of our tools to success, and returns what it printed."""
    return execute(BIN / tool, *arguments)


def execute(*words: str | Path) -> str:
    command = [*map(str, words)]
    try:
        result = subprocess.run(
            command,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ToolError(command, None, "") from None
    if result.returncode:
        raise ToolError(command, result.returncode, result.stderr)
    return result.stdout


def compile_model(model: Path, library: Path, flags: Sequence[str] = ()) -> Path:
    """Gives the file, which has the suffix of the target."""
    library = library.with_suffix(targets.choose_suffix(flags) or library.suffix)
    call("onnx-translate", model, "-o", library, *flags)
    return library


def run_library(
    library: Path, graph: onnx.GraphProto, inputs: Path, threads: int | None = None
) -> list[Value]:
    flags = [] if threads is None else [f"--threads={threads}"]
    with tempfile.TemporaryDirectory() as outputs:
        if library.suffix in targets.SUFFIXES.values():
            given, taken = Path(outputs, "in"), Path(outputs, "out")
            targets.write_inputs(given, graph, inputs)
            execute(*targets.make_command(library), given, taken, str(threads or 0))
            return targets.read_outputs(taken, graph)
        call("onnx-run", library, "--inputs", inputs, "--outputs", outputs, *flags)
        return read_outputs(Path(outputs), graph)


def trace(profiled: Path, inputs: Path, threads: int = 1) -> list[dict[str, Any]]:
    """The kernels of one call, given a build with `--profile`."""
    file = profiled.with_suffix(".json")
    once = ["--profile", "--bench=1", f"--trace={file}", f"--threads={threads}"]
    call("onnx-run", profiled, f"--inputs={inputs}", *once)
    spans: list[dict[str, Any]] = json.loads(file.read_text())
    return spans
