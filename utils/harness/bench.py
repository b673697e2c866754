"""Times compiled models beside ONNX Runtime, at batch 1, and checks their outputs.

The contenders take turns, and each is given the best median of its rounds.
"""

import argparse
import math
import platform
import re
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from devtool.common import JOBS, DevError, announce
from harness import suite_models, table
from harness.compare import NORM_TOLERANCE, norm_error
from harness.contenders import PEERS, Contender, Onnxcc
from harness.tools import ToolError
from suite.catalog import MODELS, Model

MIN_CALLS = 5


@dataclass
class Result:
    model: str
    threads: int
    ours_ms: float
    peers_ms: list[float]
    error: float

    @property
    def speed(self) -> float:
        """Ours as a multiple of the fastest peer's."""
        return min(self.peers_ms) / self.ours_ms


def race(
    contenders: Sequence[Contender], threads: int, rounds: int, seconds: float
) -> list[float]:
    """The best median time of each contender, from equal numbers of calls."""
    slowest_ms = max(contender.median_ms(threads, 1) for contender in contenders)
    calls = max(MIN_CALLS, int(1000 * seconds / slowest_ms))
    best = [math.inf] * len(contenders)
    for _ in range(rounds):
        for index, contender in enumerate(contenders):
            best[index] = min(best[index], contender.median_ms(threads, calls))
    return best


def measure(model: Model, arguments: argparse.Namespace) -> list[Result]:
    feeds = suite_models.load_feeds(model)
    results = []
    with tempfile.TemporaryDirectory() as work:
        flags = suite_models.compiler_flags(arguments)
        ours = Onnxcc(model.file, feeds, Path(work), flags)
        peers = [make(model.file, feeds) for make in PEERS.values()]
        for threads in arguments.threads:
            error = norm_error(ours.outputs(threads), peers[0].outputs(threads))
            times = race([ours, *peers], threads, arguments.rounds, arguments.seconds)
            results.append(Result(model.name, threads, times[0], times[1:], error))
    return results


def milliseconds(value: float) -> str:
    return f"{value:.1f}" if value >= 10 else f"{value:#.3g}"


def report(results: Sequence[Result]) -> str:
    peers = [f"{peer} (ms)" for peer in PEERS]
    header = ["Model", "Threads", "onnxcc (ms)", *peers, "Speed", "Error"]
    rows = []
    for threads in sorted({result.threads for result in results}):
        group = [result for result in results if result.threads == threads]
        for result in group:
            times = map(milliseconds, [result.ours_ms, *result.peers_ms])
            figures = [*times, f"{result.speed:.2f}x", f"{result.error:.1e}"]
            rows.append([result.model, str(threads), *figures])
        mean = statistics.geometric_mean(result.speed for result in group)
        blanks = [""] * (1 + len(peers))
        rows.append(["**Geometric mean**", str(threads), *blanks, f"{mean:.2f}x", ""])
    return table.markdown(header, rows)


def hardware() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)$", info, re.MULTILINE)
    parts = [name[1] if name else platform.machine(), f"{JOBS} logical cores"]
    vectors = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    parts += [title for flag, title in vectors.items() if flag in info.split()][:1]
    return ", ".join(parts)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def thread_counts(text: str) -> list[int]:
    return [positive(count) for count in text.split(",")]


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/dev bench", description=__doc__)
    suite_models.add_model_options(parser)
    add = parser.add_argument
    add("--threads", metavar="N,...", type=thread_counts, default=[1, 2])
    add("--rounds", metavar="N", type=positive, default=5, help="default: 5")
    add("--seconds", type=float, default=1, help="the length of a turn; default: 1")
    arguments = parser.parse_args()

    models = arguments.models or [model for model in MODELS.values() if model.timed]
    suite_models.export(models)
    results = []
    problems = []
    for model in models:
        announce(f"Timing {model.name}")
        try:
            results += measure(model, arguments)
        except ToolError as error:
            problems.append(f"{model.name}: {error}")
    problems += [
        f"{result.model} with --threads={result.threads} is wrong: "
        f"its error is {result.error:.1e}, and the limit {NORM_TOLERANCE}"
        for result in results
        if result.error > NORM_TOLERANCE
    ]

    print(report(results))
    target = f" Compiled for {arguments.cpu}." if arguments.cpu else ""
    print(f"\n{hardware()}.{target} Best median of {arguments.rounds} rounds.")
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except DevError as failure:
        sys.exit(f"error: {failure}")
