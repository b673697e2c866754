"""Times WebAssembly in Node, beside native code of the same vector width."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import machine
from bench.contenders import Onnxcc
from devtool.common import DevError, announce
from harness import suite_models, table, targets, tools, values
from harness.compare import norm_error
from suite.catalog import MODELS, Model

USUAL = ["mobilenet_v2", "minilm", "app_silero_vad"]
MIN_CALLS = 3
CORES = sorted(os.sched_getaffinity(0))


def count_code(module: Path) -> int:
    """The bytes of the module and its script, without the weights."""
    data = module.read_bytes()
    return data.index(b"\x0eonnxcc.weights") + module.with_suffix(".mjs").stat().st_size


def measure(
    model: Model, work: Path, options: argparse.Namespace
) -> Iterator[list[str]]:
    flags = ["--target=wasm32", *suite_models.compiler_flags(options)]
    module = tools.compile_model(model.file, work / "model.wasm", flags)
    library = tools.compile_model(model.file, work / "model.so", ["--cpu=x86-64"])
    graph, given, taken = values.load_graph(model.file), work / "in", work / "out"
    for threads in options.threads:
        # Cores of a shared machine differ, so both get the same ones.
        os.sched_setaffinity(0, CORES[:threads])
        native = Onnxcc(model, model.inputs, library, threads)
        targets.write_inputs(given, graph, native.inputs)
        command = [*targets.make_command(module), given, taken, str(threads)]
        calls = int(1000 * options.seconds / native.take_turn(MIN_CALLS).median_ms)
        turns = [
            (
                float(tools.execute(*command, str(options.seconds))),
                native.take_turn(max(calls, MIN_CALLS)).median_ms,
            )
            for _ in range(options.rounds)
        ]
        ours, theirs = map(min, zip(*turns, strict=True))
        error = norm_error(targets.read_outputs(taken, graph), native.outputs)
        if not error <= model.tolerance:
            raise DevError(f"{model.name} is wrong: its error is {error:.1e}")
        os.sched_setaffinity(0, CORES)
        figures = [f"{ours:.3g}", f"{theirs:.3g}", f"{ours / theirs:.2f}x"]
        code = f"{count_code(module) / 1000:.0f}"
        yield [model.name, str(threads), *figures, code, f"{error:.1e}"]


def bench(options: argparse.Namespace) -> None:
    models = options.models or [MODELS[name] for name in USUAL]
    suite_models.export(models)
    rows: list[list[str]] = []
    for model in models:
        announce(f"Timing {model.name}")
        with tempfile.TemporaryDirectory() as work:
            rows += measure(model, Path(work), options)
    header = [
        "Model",
        "Threads",
        "wasm32 (ms)",
        "x86-64 (ms)",
        "Time",
        "Code (KB)",
        "Error",
    ]
    print(table.markdown(header, rows), end="\n\n")
    node = tools.execute("node", "--version").strip()
    print(f"{machine.describe()}. Node {node}. Best median of {options.rounds} rounds.")
