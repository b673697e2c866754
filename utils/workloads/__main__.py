"""Times single operators and small blocks beside ONNX Runtime."""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import onnxcc
from harness.values import Feeds
from workloads.catalog import WORKLOADS
from workloads.graph import Graph, Workload

# onnx has to be loaded first.
import onnxruntime  # isort: skip


def seconds_per_call(session: Any, feeds: Feeds, clock: Callable[[], float]) -> float:
    calls, start = 0, clock()
    while calls < 2 or clock() - start < 0.04:
        session.run(None, feeds)
        calls += 1
    return (clock() - start) / calls


def agree(got: Any, want: Any, tolerance: float) -> bool:
    if isinstance(want, list):
        return bool(got == want)
    if want.dtype.kind != "f":
        return np.array_equal(got, want)
    return bool(
        got.shape == want.shape
        and np.linalg.norm(got.astype(float) - want)
        <= tolerance * np.linalg.norm(want.astype(float))
    )


def measure(
    build: Workload, seed: int, dynamic: bool, threads: int
) -> tuple[float, float, float]:
    """Our speed over ONNX Runtime's, and both times in ms. Raises if the results differ."""
    graph = Graph(seed, dynamic)
    model, sessions = graph.model(build(graph)), []
    for runtime in (onnxcc, onnxruntime):
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        options.add_session_config_entry("session.force_spinning_stop", "1")
        sessions.append(runtime.InferenceSession(model, options))
    tolerance = 0.05 if "Quantize" in graph.nodes[-1].op_type else 1e-3
    if not all(
        agree(got, want, tolerance)
        for got, want in zip(
            *(session.run(None, graph.feeds) for session in sessions), strict=True
        )
    ):
        raise ValueError("the results differ")
    clock = time.process_time if threads == 1 else time.perf_counter
    rounds = [
        [seconds_per_call(session, graph.feeds, clock) for session in sessions]
        for _ in range(5)
    ]
    own, peer = np.min(rounds, axis=0) * 1e3
    return peer / own, own, peer


def main() -> None:
    parser = argparse.ArgumentParser(prog="utils/dev workloads", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", metavar="REGEX")
    parser.add_argument(
        "--seed", type=int, default=0, help="any but 0 moves each size by up to 30%%"
    )
    parser.add_argument(
        "--dynamic", action="store_true", help="the sizes that vary in use are symbolic"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--floor", type=float, default=0.9, help="the speed that each must reach"
    )
    args = parser.parse_args()
    speeds: dict[str, float] = {}
    failed = []
    for name in filter(re.compile(args.pattern).search, WORKLOADS):
        try:
            speeds[name], own, peer = measure(
                WORKLOADS[name], args.seed, args.dynamic, args.threads
            )
            print(
                f"{name:26}{speeds[name]:7.2f}x {own:10.3f} ms, ONNX Runtime {peer:9.3f} ms",
                flush=True,
            )
        except Exception as error:
            failed.append(name)
            print(f"{name:26} failed: {str(error)[:150]!r}", flush=True)
    slow, worst = (
        [name for name in speeds if speeds[name] < args.floor],
        min(speeds, key=speeds.__getitem__),
    )
    print(
        f"geomean {statistics.geometric_mean(speeds.values()):.2f}x; {len(slow)} of {len(speeds)} under {args.floor}x, "
        f"worst {worst} {speeds[worst]:.3f}x; {len(failed)} failed"
    )
    raise SystemExit(bool(slow or failed))


if __name__ == "__main__":
    main()
