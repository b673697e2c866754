"""Checks a model's numbers: tuned against -O0, and both against a reference."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import onnx

from harness import seeded, tools, values
from harness.compare import SameBits, Tolerance, differences
from harness.reference import REFERENCES
from harness.text_data import write_data_sets
from harness.values import Feeds, Value


class MismatchError(Exception):
    """Lists every output that differs."""


@dataclass
class Options:
    # One run for each entry, which sizes the symbolic extents ("?": all others).
    dims: Sequence[Mapping[str, int]] = ({},)
    # The bounds of random inputs, by name.
    ranges: Mapping[str, seeded.Range] = field(default_factory=dict)
    # Inputs that are not random, by name.
    feeds: Feeds = field(default_factory=dict)
    # One tuned build for each entry, with these flags. -O0 takes the first's.
    flags: Sequence[Sequence[str]] = ((),)
    # The tuned builds run on each of these thread counts, and must give the same
    # bits on all. None is the default count.
    threads: Sequence[int | None] = (None,)
    # A key of REFERENCES, or None to compare only the tuned builds with -O0.
    reference: str | None = "onnxruntime"
    tolerance: Tolerance = field(default_factory=Tolerance)
    seed: int = 0


@dataclass
class Run:
    """One set of inputs, and the outputs that `source` gives for them."""

    label: str
    inputs: Path
    source: str = ""
    expected: list[Value] | None = None


def random_runs(model: Path, options: Options, work: Path) -> Iterator[Run]:
    graph = values.load_graph(model)
    known = {value.name for value in values.free_inputs(graph)}
    if unknown := {*options.ranges, *options.feeds} - known:
        raise ValueError(f"the model has no input {sorted(unknown)}")
    reference = REFERENCES[options.reference](model) if options.reference else None
    for index, dims in enumerate(options.dims):
        feeds = seeded.random_feeds(graph, dims, options.ranges, options.seed)
        feeds |= options.feeds
        folder = work / f"inputs_{index}"
        values.write_inputs(folder, graph, feeds)
        label = ",".join(f"{name}={size}" for name, size in dims.items())
        expected = reference(feeds) if reference else None
        yield Run(label, folder, options.reference or "", expected)


def stored_runs(case: Path, graph: onnx.GraphProto) -> Iterator[Run]:
    if not values.data_sets(case):
        raise ValueError(f"{case} has no test_data_set_N folder")
    for folder in values.data_sets(case):
        expected = values.read_outputs(folder, graph)
        yield Run(folder.name, folder, "the stored outputs", expected)


def check_in(work: Path, model: Path, options: Options) -> None:
    file = model / "model.onnx" if model.is_dir() else model
    graph = values.load_graph(file)
    runs = list(
        stored_runs(model, graph)
        if model.is_dir()
        else random_runs(file, options, work)
    )
    plain = tools.compile_model(file, work / "plain.so", ["-O0", *options.flags[0]])
    tuned = {
        " ".join(["tuned", *flags]): tools.compile_model(
            file, work / f"tuned_{index}.so", flags
        )
        for index, flags in enumerate(options.flags)
    }

    problems = []
    for run in runs:
        oracles = {} if run.expected is None else {run.source: run.expected}
        results = {"-O0": tools.run_library(plain, graph, run.inputs)}
        oracles |= results
        where = f" ({run.label})" if run.label else ""
        for build, library in tuned.items():
            names = [f"{build} --threads={n}" if n else build for n in options.threads]
            for name, threads in zip(names, options.threads, strict=True):
                results[name] = tools.run_library(library, graph, run.inputs, threads)
            first, *others = names
            problems += [
                f"{name} against the bits of {first}{where}: {line}"
                for name in others
                for line in differences(
                    graph, results[name], results[first], SameBits()
                )
            ]
        problems += [
            f"{name} against {source}{where}: {line}"
            for name, actual in results.items()
            for source, expected in oracles.items()
            if name != source
            for line in differences(graph, actual, expected, options.tolerance)
        ]
    if problems:
        raise MismatchError("\n".join(problems))


def check(
    model: onnx.ModelProto | str | Path,
    options: Options | None = None,
    keep: Path | None = None,
) -> None:
    """Raises MismatchError or ToolError unless the model compiles and is right.

    `model` is a message, ONNX text, a .onnx file, or a folder with model.onnx
    and test_data_set_N. The folder `keep` receives the libraries and inputs.
    """
    with tempfile.TemporaryDirectory() as scratch:
        work = keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        if not isinstance(model, Path):
            text = model if isinstance(model, str) else ""
            if isinstance(model, str):
                model = onnx.parser.parse_model(model)
            seeded.fill_weights(model.graph)
            onnx.save(model, work / "model.onnx")
            has_data = write_data_sets(text, model.graph, work)
            model = work if has_data else work / "model.onnx"
        check_in(work, model, options or Options())
