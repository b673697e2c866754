"""The command line of the package."""

import argparse
import contextlib
import os
import runpy
import sys
from pathlib import Path

from onnxcc import _native
from onnxcc._errors import Error
from onnxcc._install import install
from onnxcc._options import SessionOptions
from onnxcc._origin import Origin

PACKAGE = Path(__file__).parent
PATHS = {
    "cmake-dir": PACKAGE / "lib" / "cmake" / "onnxcc",
    "onnxruntime-library": PACKAGE / "ort" / "libonnxruntime.so",
}


def add_trial(parser: argparse.ArgumentParser, sizes: str) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path)
    for flag, form, meaning in [
        ("--input", "NAME=FILE", "read an input from .npy or .pb; others are random"),
        ("--shape", "NAME=1x3x224x224", "set an input's shape"),
        ("--dim", "NAME=N", f"set a symbolic size; the default is {sizes}"),
    ]:
        parser.add_argument(
            flag, metavar=form, action="append", default=[], help=meaning
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m onnxcc")
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    run = add("run", "run a Python program with onnxcc in ONNX Runtime's place")
    run.usage = "%(prog)s [--wait] (SCRIPT | -m MODULE) [ARG...]"
    run.add_argument(
        "--wait", action="store_true", help="compile before the first call"
    )
    run.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    run.add_argument("script", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    precompile = add("precompile", "compile models into the cache")
    precompile.add_argument("models", metavar="MODEL", type=Path, nargs="+")
    bench = add("bench", "print the time and the error beside ONNX Runtime's")
    add_trial(bench, "1 for a first axis, else 128")
    bench.add_argument("--threads", type=int, default=0, help="default: all cores")
    compare = add("compare", "find the first node where onnxcc and ONNX Runtime differ")
    add_trial(compare, "1")
    compare.add_argument(
        "--tolerance",
        type=float,
        default=1e-3,
        help="of a tensor's norm; default: 1e-3",
    )
    add(
        "onnxruntime-library", "print the path of the library with ONNX Runtime's C API"
    )
    add("cmake-dir", "print the value for CMake's onnxcc_DIR")

    # What follows the program's name is the program's, "--" too.
    words, own = sys.argv[1:], len(sys.argv)
    if words[:1] == ["run"]:
        own = next((n for n, w in enumerate(words[1:], 2) if w[:1] != "-"), own)
    arguments = parser.parse_args(words[:own])
    arguments.rest = words[own:]
    if arguments.command == "run" and not (arguments.module or arguments.script):
        run.error("expected a script, or -m and a module")
    return arguments


def run_program(arguments: argparse.Namespace) -> int | str:
    name = (arguments.module or arguments.script)[-1]
    if not arguments.module:
        if not os.path.exists(name):
            return f"error: {name}: No such file or directory"
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = str(Path(name).resolve().parent)
    sys.argv = [name, *arguments.rest]
    install(wait=arguments.wait)
    if arguments.module:
        runpy.run_module(name, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(name, run_name="__main__")
    return 0


def describe(error: Exception) -> str:
    return str(error) if "error: " in str(error) else f"error: {error}"


def precompile(models: list[Path]) -> int:
    status = 0
    for model in models:
        try:
            Origin(model, SessionOptions()).load(publishes=True)
        except Error as error:
            print(describe(error), file=sys.stderr)
            status = 1
    return status


def main() -> int | str:
    arguments = parse_arguments()
    if arguments.command == "onnxruntime-library":
        # For a copy of the library.
        with contextlib.suppress(Error):
            _native.note_compiler()
    if arguments.command in PATHS:
        print(PATHS[arguments.command])
        return 0
    if arguments.command == "run":
        return run_program(arguments)
    if arguments.command == "precompile":
        return precompile(arguments.models)
    try:
        if arguments.command == "bench":
            from onnxcc._bench import bench

            return bench(arguments)
        from onnxcc._compare import compare

        return compare(arguments)
    except ModuleNotFoundError as error:
        return f"error: {arguments.command} needs the package {error.name}"
    except (Error, OSError, ValueError) as error:
        return describe(error)


if __name__ == "__main__":
    sys.exit(main())
