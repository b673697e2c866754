"""The tests' %check-model.

Compiles each MODEL tuned and at -O0, runs both, and compares them with each
other and with ONNX Runtime on seeded random inputs, or with stored outputs.
"""

import argparse
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from harness.check import MismatchError, Options, check
from harness.compare import Tolerance
from harness.reference import REFERENCES
from harness.seeded import Range
from harness.tools import ToolError


def dimensions(text: str) -> dict[str, int]:
    pairs = (item.rpartition("=") for item in text.split(","))
    return {name: int(size) for name, _, size in pairs}


def named_range(text: str) -> tuple[str, Range]:
    name, _, bounds = text.rpartition("=")
    low, high = map(float, bounds.split(":"))
    return name, (low, high)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="check-model", description=__doc__)
    add = parser.add_argument
    add(
        "models",
        metavar="MODEL",
        nargs="+",
        type=Path,
        help="a .onnx file, a folder with model.onnx and test_data_set_N, "
        "or ONNX text in which lines `# -----` part the models",
    )
    add(
        "--dims",
        metavar="NAME=N,...",
        action="append",
        type=dimensions,
        help="sizes of the symbolic extents; repeat it to run at several",
    )
    add(
        "--range",
        metavar="INPUT=LOW:HIGH",
        action="append",
        type=named_range,
        help="an input's bounds (default: normal floats, integers from 1 to 8)",
    )
    add(
        "--flags",
        action="append",
        type=shlex.split,
        help='compiler flags, as in --flags="--cpu x86-64-v3"; '
        "repeat it for several tuned builds",
    )
    add("--threads", action="append", type=int, help="may be repeated")
    add("--reference", choices=[*REFERENCES, "none"], default="onnxruntime")
    add("--rtol", type=float, help="default: 1e-4 for float32")
    add("--atol", type=float, help="default: rtol times the median magnitude")
    add("--seed", type=int, default=0)
    add("--keep", metavar="DIR", type=Path, help="keep the libraries and inputs")
    return parser


def models_in(path: Path) -> Iterator[tuple[str, str | Path]]:
    """The models that an argument names, each after where it is."""
    if path.is_dir() or path.suffix == ".onnx":
        yield str(path), path
        return
    line = 1
    for text in re.split(r"^# -----$", path.read_text(), flags=re.MULTILINE):
        yield f"{path}:{line}", text
        line += text.count("\n")


def main() -> int:
    arguments = make_parser().parse_args()
    options = Options(
        dims=arguments.dims or [{}],
        ranges=dict(arguments.range or []),
        flags=arguments.flags or [[]],
        threads=arguments.threads or [None],
        reference=None if arguments.reference == "none" else arguments.reference,
        tolerance=Tolerance(arguments.rtol, arguments.atol),
        seed=arguments.seed,
    )
    models = [model for path in arguments.models for model in models_in(path)]
    status = 0
    for index, (place, model) in enumerate(models):
        try:
            check(model, options, arguments.keep and arguments.keep / str(index))
        except (MismatchError, ToolError, ValueError) as error:
            print(f"{place}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
