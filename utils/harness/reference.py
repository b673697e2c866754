"""The other implementations whose results ours are checked against."""

from collections.abc import Callable
from pathlib import Path

import onnx
import onnxruntime

from harness.saturation import may_saturate, with_unsigned_weights
from harness.values import Feeds, Value

Reference = Callable[[Feeds], list[Value]]


def onnxruntime_session(
    model: Path | bytes, threads: int, optimize: bool
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    if not optimize:
        levels = onnxruntime.GraphOptimizationLevel
        options.graph_optimization_level = levels.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def with_onnxruntime(model: Path) -> Reference:
    """Runs each node as written: a reference should not rewrite the graph."""
    source: Path | bytes = model
    if may_saturate(onnx.load(model, load_external_data=False)):
        source = with_unsigned_weights(onnx.load(model))
    session = onnxruntime_session(source, threads=1, optimize=False)
    # An exporter drops the inputs that no node reads.
    names = [value.name for value in session.get_inputs()]
    return lambda feeds: list(session.run(None, {name: feeds[name] for name in names}))


def with_onnx(model: Path) -> Reference:
    """The standard's own evaluator: slow, but it has types that ONNX Runtime lacks."""
    from onnx.reference import ReferenceEvaluator  # Slow to import.

    evaluator = ReferenceEvaluator(onnx.load(model))
    return lambda feeds: list(evaluator.run(None, feeds))


REFERENCES = {"onnxruntime": with_onnxruntime, "onnx": with_onnx}
