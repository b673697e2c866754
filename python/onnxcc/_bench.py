"""Times a model beside ONNX Runtime."""

import argparse
import re
import statistics
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnxruntime

from onnxcc._environment import CPU
from onnxcc._errors import Error, InvalidArgument
from onnxcc._options import SessionOptions
from onnxcc._session import InferenceSession
from onnxcc._trials import find_difference, make_input, read_inputs, split_named
from onnxcc._values import NodeArg

ROUNDS, ROUND_SECONDS = 5, 0.2
# For the sizes that no option gives, but for an input's first, which is 1.
USUAL_SIZE = 128


def read_counts(flag: str, text: str) -> list[int]:
    parts = [part.strip() for part in re.split("[xX,\u00d7]", text.strip("[]() "))]
    if not all(part.isdecimal() for part in parts if part):
        raise InvalidArgument(f"{flag} has {text!r}, expected numbers")
    return [int(part) for part in parts if part]


def make_feed(
    arguments: argparse.Namespace, inputs: Sequence[NodeArg]
) -> dict[str, Any]:
    """The model stays as it is, with its symbolic sizes. The options shape the inputs."""
    names = [value.name for value in inputs]
    feed = read_inputs(arguments.input, names)
    shapes = {name: list(array.shape) for name, array in feed.items()}
    for name, text in split_named("--shape", arguments.shape, names).items():
        shapes.setdefault(name, read_counts("--shape", text))
    symbols = sorted({n for value in inputs for n in value.shape if isinstance(n, str)})
    sizes = {
        symbol: size
        for value in inputs
        for symbol, size in zip(value.shape, shapes.get(value.name, ()), strict=False)
        if isinstance(symbol, str)
    }
    for name, text in split_named("--dim", arguments.dim, symbols).items():
        if len(counts := read_counts("--dim", text)) != 1:
            raise InvalidArgument(f"--dim has {text!r}, expected one number")
        sizes[name] = counts[0]

    def choose(extent: int | str | None, usual: int) -> int:
        if not isinstance(extent, str):
            return usual if extent is None else extent
        # Exporters write a mask's length as "past + sequence".
        if extent not in sizes and "+" in extent:
            return sum(choose(term.strip(), usual) for term in extent.split("+"))
        return int(extent) if extent.isdecimal() else sizes.setdefault(extent, usual)

    rng = np.random.default_rng(0)
    for value in inputs:
        shape = [choose(n, USUAL_SIZE if a else 1) for a, n in enumerate(value.shape)]
        if value.name not in feed:
            feed[value.name] = make_input(value, shapes.get(value.name, shape), rng)
    return feed


def time_calls(session: Any, feed: Mapping[str, Any]) -> list[float]:
    # The other's threads spin for a while.
    time.sleep(ROUND_SECONDS)
    session.run(None, feed)
    times: list[float] = []
    end = time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < end or not times:
        session.run(None, feed)
        times.append(time.perf_counter() - start)
    return times


def bench(arguments: argparse.Namespace) -> int:
    options, their_options = SessionOptions(), onnxruntime.SessionOptions()
    options.intra_op_num_threads = their_options.intra_op_num_threads = (
        arguments.threads
    )
    their_options.log_severity_level = 4
    ours = InferenceSession(arguments.model, options)
    feed = make_feed(arguments, ours.get_inputs())
    for name, array in feed.items():
        print(f"Input {name!r} is {array.dtype}{list(array.shape)}.")
    try:
        theirs = onnxruntime.InferenceSession(
            str(arguments.model), their_options, [CPU]
        )
        expected = theirs.run(None, feed)
    except Exception as error:  # Its exceptions share no other base.
        raise Error(
            f"ONNX Runtime cannot run the model: {error}\n"
            "--dim, --shape and --input choose other inputs"
        ) from None
    names = [value.name for value in theirs.get_outputs()]
    differences = map(find_difference, ours.run(names, feed), expected)
    worst, name = max(zip(differences, names, strict=True))

    our_times, their_times = [], []
    for _ in range(ROUNDS):
        our_times += time_calls(ours, feed)
        their_times += time_calls(theirs, feed)
    our_time, their_time = map(statistics.median, (our_times, their_times))
    print(f"\nonnxcc        {1e3 * our_time:10.3f} ms")
    print(f"ONNX Runtime  {1e3 * their_time:10.3f} ms")
    print(f"Speed-up      {their_time / our_time:10.2f}x")
    print(f"Error         {worst.size:10.2g}")
    if worst.size:
        print(f"\nOutput {name!r} differs most: {worst.text}.")
    return 0
