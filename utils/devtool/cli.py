"""The command line of utils/dev."""

from __future__ import annotations

import sys
from typing import Callable, NamedTuple

from devtool.build import SANITIZED, build
from devtool.common import BUILD, ROOT, DevError
from devtool.environment import EXPORT, JAX, TOOLCHAIN, Extension
from devtool.lint import lint
from devtool.lit_tests import run_tests
from devtool.update_onnx import update_onnx
from devtool.wheel import make_wheel

HELP = {"-h", "--help"}


class Command(NamedTuple):
    arguments: str
    summary: str
    run: Callable[[list[str]], int]
    # Whether `run` answers --help itself.
    has_help: bool = False


def build_command(targets: list[str]) -> int:
    build(targets)
    return 0


def test_command(arguments: list[str]) -> int:
    folder = SANITIZED if "--sanitize" in arguments else BUILD
    build(folder=folder)
    return run_tests([word for word in arguments if word != "--sanitize"], folder)


def with_tools(module: str, *others: str) -> Callable[[list[str]], int]:
    """A command that is a module of utils/ and needs the built tools."""

    def run(arguments: list[str]) -> int:
        if {*HELP, "--export-only"} & {*arguments}:
            TOOLCHAIN.ensure()
        else:
            build(["onnx-translate", "onnx-run", *others])
        return TOOLCHAIN.run_module(module, arguments)

    return run


def decoding(arguments: list[str]) -> int:
    llama = Extension("llama", ROOT / "utils" / "bench" / "llama.yml", EXPORT)
    build(["onnx-translate", "_native"])
    TOOLCHAIN.run_step("harness.models", ["--export-only", "smollm_int4"], "export it")
    llama.ensure()
    return llama.run_module("bench.decoding", arguments)


def applications(arguments: list[str]) -> int:
    TOOLCHAIN.ensure()
    return TOOLCHAIN.run_module("applications", arguments)


def regenerate(arguments: list[str]) -> int:
    if arguments == ["demo"]:
        EXPORT.ensure()
        return EXPORT.run_module("demo.train", [])
    if arguments == ["small-models"]:
        TOOLCHAIN.ensure()
        return TOOLCHAIN.run_module("suite.regenerate", [])
    if arguments == ["operators"]:
        build(["onnx-opt"])
        page = str(ROOT / "docs" / "operators.md")
        return TOOLCHAIN.run_module("harness.operators_page", [page])
    if arguments == ["reference"]:
        TOOLCHAIN.ensure()
        folder = str(ROOT / "docs" / "reference")
        return TOOLCHAIN.run_module("harness.reference_pages", [folder])
    if arguments == ["vhlo"]:
        JAX.ensure()
        return JAX.run_module("gen_vhlo", [])
    raise DevError(
        "regenerate takes one of: demo, operators, reference, small-models, vhlo"
    )


COMMANDS = {
    "demo": Command("", "Compile and run a small model", with_tools("demo.show")),
    "build": Command("[TARGET...]", "Build the tools into build/bin", build_command),
    "test": Command("[PATH...] [LIT OPTION...]", "Run the tests", test_command),
    "lint": Command("[--fix] [PATH...]", "Check format, lint and types", lint, True),
    "wheel": Command("[--python PATH]", "Write a wheel to dist/", make_wheel, True),
    "conformance": Command(
        "[REGEX...]",
        "Run onnx's backend tests",
        with_tools("harness.conformance"),
        True,
    ),
    "models": Command(
        "[NAME...]", "Compile and check real models", with_tools("harness.models"), True
    ),
    "bench": Command(
        "[NAME...]",
        "Time them beside other runtimes",
        with_tools("bench", "_native"),
        True,
    ),
    "decoding": Command("", "Time a 4-bit decoder beside llama.cpp", decoding, True),
    "applications": Command(
        "[NAME...]", "Run other people's programs on the wheel", applications, True
    ),
    "workloads": Command(
        "[REGEX]",
        "Time single operators beside ONNX Runtime",
        with_tools("workloads", "_native"),
        True,
    ),
    "fuzz": Command(
        "[KIND...]",
        "Look for crashes and wrong results",
        with_tools("fuzz", "_native"),
        True,
    ),
    "regenerate": Command(
        "WHAT", "Remake demo, operators, reference, small-models or vhlo", regenerate
    ),
    "update-onnx": Command(
        "VERSION", "Move to that release of onnx", update_onnx, True
    ),
}


def usage() -> str:
    lines = [
        f"  {name + ' ' + command.arguments:32} {command.summary}"
        for name, command in COMMANDS.items()
    ]
    footer = "Each command first installs and builds what it needs."
    return "\n".join(["usage: utils/dev COMMAND", "", *lines, "", footer])


def main(arguments: list[str]) -> int:
    command = COMMANDS.get(arguments[0]) if arguments else None
    if HELP & {*arguments} and not (command and command.has_help):
        print(usage())
        return 0
    if not command:
        print(usage(), file=sys.stderr)
        return 2
    try:
        return command.run(arguments[1:])
    except (DevError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
