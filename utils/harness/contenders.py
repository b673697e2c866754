"""The ways to run a model that the benchmark compares.

None has a thread alive between two calls of its methods, so that no pool spins
while another contender is timed.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import onnxruntime

from harness import tools, values
from harness.reference import onnxruntime_session
from harness.values import Feeds, Value

WARM_UP_CALLS = 3


class Contender(Protocol):
    def outputs(self, threads: int) -> list[Value]: ...

    def median_ms(self, threads: int, calls: int) -> float: ...


def time_calls(call: Callable[[], object], calls: int) -> float:
    times = []
    for _ in range(WARM_UP_CALLS + calls):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[WARM_UP_CALLS:])


class Onnxcc:
    def __init__(
        self, model: Path, feeds: Feeds, work: Path, flags: Sequence[str]
    ) -> None:
        self.library = tools.compile_model(model, work / "model.so", flags)
        self.graph = values.load_graph(model)
        self.inputs = work / "inputs"
        values.write_inputs(self.inputs, self.graph, feeds)

    def outputs(self, threads: int) -> list[Value]:
        return tools.run_library(self.library, self.graph, self.inputs, threads)

    def median_ms(self, threads: int, calls: int) -> float:
        return tools.time_library(self.library, self.inputs, threads, calls)


class OnnxRuntime:
    """With its default settings: every optimization on, and threads that spin."""

    def __init__(self, model: Path, feeds: Feeds) -> None:
        self.model = model
        self.feeds = feeds

    def outputs(self, threads: int) -> list[Value]:
        session = onnxruntime_session(self.model, threads, optimize=True)
        return list(session.run(None, self.feeds))

    def median_ms(self, threads: int, calls: int) -> float:
        session = onnxruntime_session(self.model, threads, optimize=True)
        return time_calls(lambda: session.run(None, self.feeds), calls)


# By column title. The first is also the reference for our outputs.
PEERS: dict[str, Callable[[Path, Feeds], Contender]] = {
    f"ONNX Runtime {onnxruntime.__version__}": OnnxRuntime,
}
