"""Compiles the real models, and checks compile time, peak memory and outputs.

A model with dynamic sizes is run at several from one library.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from devtool.common import DevError, announce
from harness import suite_models, table, tools, values
from harness.compare import norm_error
from harness.cuts import write_cut_model
from harness.generation import generate
from harness.reference import onnxruntime_session, with_onnxruntime
from harness.values import Feeds, Value
from suite.catalog import MODELS, Model

MB = 1e6
TIME_LIMIT_SECONDS = 60
# Of a trained model from its fp32 original, as a multiple of ONNX Runtime's.
DISTANCE_LIMIT = 1.2


@dataclass
class Result:
    model: Model
    library: Path
    compiled: bool
    seconds: float
    peak_mb: float
    error: float = math.inf

    @property
    def size_mb(self) -> float:
        return self.model.file.stat().st_size / MB

    @property
    def limit_mb(self) -> float:
        return 3 * self.size_mb + 500

    def describe_error(self) -> str:
        return f"{self.error:.2f}x" if self.model.trained else f"{self.error:.1e}"

    def problems(self) -> list[str]:
        if not self.compiled:
            return ["not compiled"]
        limit = DISTANCE_LIMIT if self.model.trained else self.model.tolerance
        checks = {
            "too slow": self.seconds > TIME_LIMIT_SECONDS,
            "too much memory": self.peak_mb > self.limit_mb,
            "wrong": self.error > limit,
        }
        return [problem for problem, found in checks.items() if found]


def compile_measured(model: Model, library: Path, flags: Sequence[str]) -> Result:
    tool = str(tools.BIN / "onnx-translate")
    command = [tool, str(model.file), "-o", str(library), *flags]
    command += [f"--shape={shape}" for shape in model.shapes]
    start = time.perf_counter()
    process = os.posix_spawn(tool, command, os.environ)
    _, status, usage = os.wait4(process, 0)
    seconds = time.perf_counter() - start
    return Result(model, library, status == 0, seconds, usage.ru_maxrss * 1024 / MB)


def all_feeds(model: Model) -> Iterator[Feeds]:
    """The model's own inputs, then their elements resampled to each other size."""
    yield from map(suite_models.read_feeds, model.all_inputs())
    feeds = suite_models.load_feeds(model)
    rng = np.random.default_rng(0)
    for size in model.sizes:
        yield {name: rng.choice(array.ravel(), size) for name, array in feeds.items()}


def without_sizes(file: Path, copy: Path) -> Path:
    """ONNX Runtime has no flag that overrides a placeholder size."""
    model = onnx.load(file)
    del model.graph.value_info[:]
    for value in (*values.free_inputs(model.graph), *model.graph.output):
        for dim in value.type.tensor_type.shape.dim:
            dim.Clear()
    onnx.save(model, copy)
    return copy


def largest_error(model: Model, library: Path, flags: Sequence[str]) -> float:
    file, copy, inputs = model.file, *map(library.with_suffix, [".onnx", ".inputs"])
    sets = list(all_feeds(model))
    if model.shapes:
        file = without_sizes(file, copy)
    if model.cuts:
        write_cut_model(file, model.cuts, sets, copy)
        file = copy
        tools.compile_model(file, library, flags)
    expected: Iterator[Sequence[Value]] = (
        (
            list(suite_models.read_feeds(part).values())
            for part in model.stored_outputs()
        )
        if model.stored_outputs()
        else map(with_onnxruntime(file), sets)
    )
    graph = values.load_graph(file)
    errors = []
    for feeds, outputs in zip(sets, expected, strict=True):
        values.write_inputs(inputs, graph, feeds)
        errors.append(norm_error(tools.run_library(library, graph, inputs), outputs))
    return max(errors)


def generation_error(model: Model, library: Path, flags: Sequence[str]) -> float:
    """Each side goes on from its own results, so another token is a large error."""
    graph, inputs = values.load_graph(model.file), library.with_suffix(".inputs")

    def run(feeds: Feeds) -> Sequence[Value]:
        values.write_inputs(inputs, graph, feeds)
        return tools.run_library(library, graph, inputs)

    first = suite_models.load_feeds(model)
    outputs = [output.name for output in graph.output]
    ours, theirs = (
        list(generate(side, outputs, first, model.generates))
        for side in (run, with_onnxruntime(model.file))
    )
    return norm_error(ours, theirs)


def relative_distance(model: Model, library: Path, flags: Sequence[str]) -> float:
    """Of the first output over all inputs. ONNX Runtime has its default settings."""
    graph, inputs = values.load_graph(model.file), library.with_suffix(".inputs")
    original = with_onnxruntime(model.original)
    peer = onnxruntime_session(model.file, threads=1, optimize=True)
    rows = []
    for feeds in all_feeds(model):
        values.write_inputs(inputs, graph, feeds)
        ours = tools.run_library(library, graph, inputs)
        rows.append([original(feeds)[0], ours[0], peer.run(None, feeds)[0]])
    exact, *others = np.concatenate([np.reshape(row, (3, -1)) for row in rows], 1)
    distances = [norm_error([other], [exact]) for other in others]
    print("From the original: {:.3g}, and ONNX Runtime {:.3g}".format(*distances))
    return distances[0] / distances[1]


def report(results: Sequence[Result]) -> str:
    header = ["Model", "File (MB)", "Compile (s)", "Peak (MB)", "Limit (MB)"]
    header += ["Sizes", "Error", "Result"]
    rows = [
        [
            result.model.name,
            f"{result.size_mb:.0f}",
            f"{result.seconds:.1f}",
            f"{result.peak_mb:.0f}",
            f"{result.limit_mb:.0f}",
            str(len(result.model.all_inputs()) + len(result.model.sizes)),
            result.describe_error() if result.compiled else "",
            ", ".join(result.problems()) or "ok",
        ]
        for result in results
    ]
    return table.markdown(header, rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/dev models", description=__doc__)
    suite_models.add_model_options(parser)
    parser.add_argument(
        "--export-only", action="store_true", help="export, and print the files' paths"
    )
    arguments = parser.parse_args()

    models = arguments.models or [model for model in MODELS.values() if model.checked]
    suite_models.export(models)
    if arguments.export_only:
        print(*(model.file for model in models), sep="\n")
        return 0

    flags = suite_models.compiler_flags(arguments)
    results = []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        # Linux starts a child's peak memory at its parent's, so compile
        # everything before this process has loaded any model.
        for model in models:
            announce(f"Compiling {model.name}")
            results.append(compile_measured(model, work / f"{model.name}.so", flags))
        for result in results:
            if not result.compiled:
                continue
            announce(f"Checking {result.model.name}")
            try:
                judge = relative_distance if result.model.trained else largest_error
                judge = generation_error if result.model.generates else judge
                result.error = judge(result.model, result.library, flags)
            except tools.ToolError as error:
                print(f"error: {error}", file=sys.stderr)
    print(report(results))
    return 1 if any(result.problems() for result in results) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except DevError as failure:
        sys.exit(f"error: {failure}")
