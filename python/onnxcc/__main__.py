"""The command line of the package."""

import argparse
import sys
from pathlib import Path

from onnxcc._errors import Error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m onnxcc")
    commands = parser.add_subparsers(dest="command", required=True)
    summary = "find the first node where onnxcc and ONNX Runtime differ"
    add = commands.add_parser("compare", help=summary, description=summary).add_argument
    add("model", metavar="MODEL", type=Path)
    for flag, form, meaning in [
        ("--input", "NAME=FILE", "read an input from .npy or .pb; others are random"),
        ("--shape", "NAME=1x3x224x224", "set an input's shape"),
        ("--dim", "NAME=N", "set a symbolic size; the default is 1"),
    ]:
        add(flag, metavar=form, action="append", default=[], help=meaning)
    add(
        "--tolerance",
        type=float,
        default=1e-3,
        help="of a tensor's norm; default: 1e-3",
    )
    commands.add_parser("cmake-dir", help="print the value for CMake's onnxcc_DIR")
    return parser.parse_args()


def main() -> int | str:
    arguments = parse_arguments()
    if arguments.command == "cmake-dir":
        print(Path(__file__).parent / "lib" / "cmake" / "onnxcc")
        return 0
    try:
        from onnxcc._compare import compare
    except ModuleNotFoundError as error:
        return f"error: compare needs the package {error.name}"
    try:
        return compare(arguments)
    except (Error, OSError, ValueError) as error:
        return str(error) if "error: " in str(error) else f"error: {error}"


if __name__ == "__main__":
    sys.exit(main())
