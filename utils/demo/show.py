"""Compiles the digit reader, runs it on one image, and shows its answer and time."""

import argparse
import json
import os
import shlex
import sys
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from devtool.common import BUILD
from harness import tools
from harness.values import Array

HERE = Path(__file__).parent
SHADES = " .:+#@"
CALLS = 2000


def short(path: Path) -> str:
    return os.path.relpath(path)


def call(tool: str, *arguments: str) -> str:
    """Runs a tool, after showing the command as the reader would type it."""
    print(f"\n$ {shlex.join([short(tools.BIN / tool), *arguments])}", flush=True)
    return tools.call(tool, *arguments)


def draw(image: Array) -> str:
    levels = np.rint(image * (len(SHADES) - 1)).astype(int)
    rows = ["|" + "".join(SHADES[level] * 2 for level in row) + "|" for row in levels]
    edge = "+" + "--" * image.shape[1] + "+"
    return "\n".join(f"    {line}" for line in [edge, *rows, edge])


def show(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    library = folder / "digits.so"
    image = HERE / "digit.npy"

    start = time.perf_counter()
    call("onnx-translate", short(HERE / "digits.onnx"), "-o", short(library))
    seconds = time.perf_counter() - start
    size = library.stat().st_size / 1000
    print(f"Compiled a digit reader in {seconds:.1f} s, to a library of {size:.0f} kB.")

    inputs = [short(library), "--input", f"image={short(image)}"]
    call("onnx-run", *inputs, "--outputs", short(folder))
    scores = numpy_helper.to_array(onnx.load_tensor(folder / "output_0.pb"))[0]
    print(draw(np.load(image)[0, 0]))
    print(f"This is a {scores.argmax()}, with probability {scores.max():.3f}.")

    timing = json.loads(call("onnx-run", *inputs, "--bench", str(CALLS), "--json"))
    print(f"A call takes {1000 * timing['median_ms']:.1f} microseconds (median).")


def main() -> None:
    parser = argparse.ArgumentParser(prog="utils/dev demo", description=__doc__)
    parser.add_argument("--output", metavar="DIR", type=Path, default=BUILD / "demo")
    try:
        show(parser.parse_args().output)
    except tools.ToolError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
