"""Times compiled models beside other runtimes, and checks their outputs.

The contenders take turns, and each is given the best median of its rounds.
"""

import argparse
import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from bench import machine, report, web
from bench.contenders import PEERS, Contender, Onnxcc, Peer, PeerError, Turn
from bench.report import Result
from devtool.common import DevError, announce
from harness import suite_models, tools
from harness.compare import norm_error
from harness.reference import with_onnxruntime
from harness.tools import ToolError
from suite.catalog import MODELS, PAIRS, Model

MIN_CALLS = 3
PAIRED_ROUNDS = 25


def race(
    contenders: Mapping[str, Contender], rounds: int, seconds: float
) -> dict[str, Turn]:
    """The best turn of each contender."""
    best = {name: contender.take_turn(1) for name, contender in contenders.items()}
    for number in range(rounds):
        for name, contender in contenders.items():
            calls = max(MIN_CALLS, int(1000 * seconds / best[name].median_ms))
            turn = contender.take_turn(calls)
            best[name] = min(best[name], turn) if number else turn
    return best


def measure(model: Model, work: Path, options: argparse.Namespace) -> Iterator[Result]:
    flags = suite_models.compiler_flags(options)
    start = time.perf_counter()
    library = tools.compile_model(model.file, work / "model.so", flags)
    seconds = time.perf_counter() - start
    profiled = tools.compile_model(model.file, work / "spans.so", [*flags, "--profile"])
    cases = zip(model.cases, model.all_inputs(), strict=False)
    for (case, feeds), threads in itertools.product(cases, options.threads):
        ours = Onnxcc(model, feeds, library, threads)
        with ExitStack() as stack:
            peers = {}
            for name in (name for name in options.peers if PEERS[name].reads(model)):
                try:
                    peer = Peer(name, model, feeds, threads, work)
                    peers[name] = stack.enter_context(closing(peer))
                except PeerError as error:
                    print(f"{name} cannot run {model.name}:\n{error}", file=sys.stderr)
            if not peers:
                raise DevError(f"no peer runs {model.name}")
            timed: Contender = ours
            if model.generates:
                session = Peer("onnxcc", model, feeds, threads, work)
                timed = stack.enter_context(closing(session))
            turns = race({"": timed, **peers}, options.rounds, options.seconds)
        expected = next(iter(peers.values())).outputs
        if model.group != "plain" and not model.generates:
            # Its optimizer changes how a quantized model rounds.
            expected = with_onnxruntime(model.file)(suite_models.read_feeds(feeds))
        yield Result(
            model,
            case,
            threads,
            turns.pop(""),
            turns,
            norm_error(timed.outputs, expected),
            0 if model.generates else ours.count_operations(profiled),
            seconds,
            [ours.find_ceiling(profiled, count) for count in report.MANY_THREADS],
        )


def compare_pair(pair: Sequence[Model], options: argparse.Namespace) -> Iterator[str]:
    """Many short turns, since two such times are close."""
    flags = suite_models.compiler_flags(options)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        libraries = [
            tools.compile_model(model.file, Path(work, "model.so"), flags)
            for model, work in zip(pair, (one, other), strict=True)
        ]
        for threads in options.threads:
            first, second = (
                Onnxcc(model, model.inputs, library, threads).take_turn
                for model, library in zip(pair, libraries, strict=True)
            )
            ratio = statistics.median(
                first(MIN_CALLS).median_ms / second(MIN_CALLS).median_ms
                for _ in range(PAIRED_ROUNDS)
            )
            names = [model.name for model in pair]
            yield f"With --threads={threads}, {names[0]} takes {ratio:.2f}x {names[1]}'s time."


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def thread_counts(text: str) -> list[int]:
    return [positive(count) for count in text.split(",")]


def peer_names(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(PEERS):
        raise argparse.ArgumentTypeError(f"no peer is named {min(unknown)}")
    return text.split(",")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="utils/dev bench", description=__doc__)
    suite_models.add_model_options(parser)
    add = parser.add_argument
    add("--threads", metavar="N,...", type=thread_counts, default=[1, 2])
    add(
        "--peers",
        metavar="NAME,...",
        type=peer_names,
        default=list(PEERS),
        help=f"of {', '.join(PEERS)}; the first gives the expected outputs",
    )
    add("--rounds", metavar="N", type=positive, default=5, help="default: 5")
    add("--seconds", type=float, default=1, help="the length of a turn; default: 1")
    add("--target", choices=["wasm32"], help="time that beside our native code")
    add("--chart", metavar="FILE.svg", type=Path, help="also draw the speeds")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.target:
        web.bench(options)
        return 0
    models = options.models or [model for model in MODELS.values() if model.timed]
    suite_models.export(models)
    options.peers = [p for p in options.peers if any(map(PEERS[p].reads, models))]
    for name in options.peers:
        PEERS[name].environment.ensure()
    peaks = dict.fromkeys(options.threads, 0.0)
    results: list[Result] = []
    problems = []
    for model in models:
        announce(f"Timing {model.name}")
        for threads, peak in peaks.items():
            latest = machine.measure_peak(options.cpu or "native", threads)
            peaks[threads] = max(peak, latest)
        with tempfile.TemporaryDirectory() as work:
            try:
                results += measure(model, Path(work), options)
            except ToolError as error:
                problems.append(f"{model.name}: {error}")
    problems += [
        f"{result.title} with --threads={result.threads} is wrong: "
        f"its error is {result.error:.1e}, and the limit {result.model.tolerance}"
        for result in results
        if not result.error <= result.model.tolerance
    ]

    for name in dict.fromkeys(model.group for model in models):
        if group := [r for r in results if r.model.group == name]:
            peers = [p for p in options.peers if any(p in r.peers for r in group)]
            print(report.time_table(group, peers, peaks), end="\n\n")
            print(report.cost_table(group, peers), end="\n\n")
    for names in PAIRS:
        if {result.model.name for result in results} >= set(names):
            print(*compare_pair([MODELS[name] for name in names], options), sep="\n")
    if results and options.chart:
        options.chart.write_text(report.chart([r for r in results if r.counts]))
    target = f" Compiled for {options.cpu}." if options.cpu else ""
    print(f"{machine.describe()}.{target} Best median of {options.rounds} rounds.")
    for threads, peak in peaks.items():
        print(f"FMA peak with --threads={threads}: {peak:.0f} GFLOP/s.")
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except DevError as failure:
        sys.exit(f"error: {failure}")
