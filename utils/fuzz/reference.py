"""What one node must give: ONNX Runtime's result, with halves computed as floats."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from harness.values import Array

Feeds = Mapping[str, Array]

# ONNX Runtime keeps or drops a NaN by its position. The frameworks keep it.
EXTREMES = {"GlobalMaxPool": 1, "MaxPool": 1, "ReduceMax": 1, "ReduceMin": -1}
# These have no NaN to give, and the standard does not say what they make of one.
ORDERING = "ArgMax", "ArgMin", "QuantizeLinear", "TopK"
# Which NaNs ONNX Runtime's kernels for these drop depends on the path that they take.
DROPPING = "Attention", "GRU", "LSTM", "RNN"


class NoReferenceError(Exception):
    """ONNX Runtime refuses the node, or several results would be right."""


def widen(array: Array) -> Array:
    return array.astype(np.float32) if array.dtype == np.float16 else array


def widen_types(graph: onnx.GraphProto) -> None:
    for value in (*graph.input, *graph.output):
        if value.type.tensor_type.elem_type == TensorProto.FLOAT16:
            value.type.tensor_type.elem_type = TensorProto.FLOAT
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
                attribute.i = TensorProto.FLOAT
            widen_types(attribute.g)


def open_session(model: onnx.ModelProto) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception:  # Its exceptions share no other base.
        raise NoReferenceError from None


def normalize_locally(
    x: Array, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1
) -> Array:
    """LRN. ONNX Runtime's running sum carries a NaN on through all channels."""
    margins = [(0, 0), ((size - 1) // 2, size // 2), *[(0, 0)] * (x.ndim - 2)]
    squares = np.pad(np.square(x), margins)
    sums = sum(squares[:, n : n + x.shape[1]] for n in range(size))
    return np.asarray(x / (bias + alpha / size * sums) ** beta, x.dtype)


class Reference:
    def __init__(self, model: onnx.ModelProto) -> None:
        """`model` has one node."""
        self.node = model.graph.node[0]
        self.opset: int = model.opset_import[0].version
        self.name: str = self.node.op_type
        self.attributes = {
            a.name: helper.get_attribute_value(a) for a in self.node.attribute
        }
        self.session = open_session(model)
        reads, self.gives_halves = (
            [value.type == "tensor(float16)" for value in values]
            for values in (self.session.get_inputs(), self.session.get_outputs())
        )
        self.has_halves = any(reads + self.gives_halves)
        if self.has_halves:
            wide = onnx.ModelProto()
            wide.CopyFrom(model)
            widen_types(wide.graph)
            self.session = open_session(wide)

    def operands(self, feeds: Feeds) -> list[Array]:
        return [feeds[name] for name in self.node.input if name in feeds]

    def replace(self, feeds: Feeds, first: Array) -> Array:
        """The first result, for another first operand."""
        name = self.node.input[0]
        return self.run({**feeds, name: np.asarray(first, feeds[name].dtype)})[0]

    def is_open(self, feeds: Feeds) -> bool:
        """Whether the standard leaves the result open, or ONNX Runtime is no guide."""
        floats = [x for x in self.operands(feeds) if x.dtype.kind == "f"]
        if (
            self.name in ORDERING
            or (self.name in EXTREMES and self.node.output[1:])
            or self.attributes.get("reduction") in (b"max", b"min")
        ):
            return any(np.isnan(x).any() for x in floats)
        if self.name.endswith(DROPPING):
            # What follows these three in attention may be masks and unused rows.
            names = self.node.input[:3] if self.node.domain else self.node.input
            read = [feeds[name] for name in names if name]
            # Their products overflow past this.
            if not all((np.abs(x) < 1e18).all() for x in read):
                return True
            # For a query with no key it gives zeros on most paths, and NaN on some.
            is_grouped = self.name == "GroupQueryAttention"
            return is_grouped and bool(np.isnan(self.run(feeds)[0]).any())
        if self.name == "ReduceProd":
            # Whether a product overflows depends on the order of its factors.
            large = np.fmax(np.abs(floats[0]), 1)
            return bool(np.isinf(self.replace(feeds, large)).any())
        if self.name in ("BatchNormalization", "InstanceNormalization"):
            # ONNX Runtime folds the mean into the bias, where infinities cancel.
            return any((np.abs(x) > 1e18).any() for x in floats[1:])
        if self.name == "SkipLayerNormalization" and self.node.output[1:]:
            # Its running mean makes NaN of an infinity.
            return any(np.isinf(x).any() for x in floats)
        if self.name == "MatMulNBits" and sum(map(bool, self.node.input[3:5])) == 2:
            # With g_idx, even one that changes nothing, it misreads packed zero points.
            return bool(feeds[self.node.input[3]].dtype == np.uint8)
        if self.name == "MatMulBnb4":
            # It transposes B even where transB is 0, and so reads past its end.
            return bool(self.attributes.get("transB") == 0)
        if self.name.startswith("ConvTranspose"):
            # The zeros around the input may be multiplied, or left out.
            return not np.isfinite(floats[1]).all()
        if self.name in ("Resize", "Upsample") and not np.isfinite(floats[0]).all():
            # So may a tap whose weight is zero.
            def reach(test: np.ufunc, mark: float) -> Array:
                return self.replace(feeds, np.where(test(floats[0]), mark, 0))

            idle = np.isnan(reach(np.isnan, np.nan)) & (reach(np.isnan, 1) == 0)
            return bool((idle | np.isnan(reach(np.isinf, np.inf))).any())
        return False

    def run(self, feeds: Feeds) -> list[Array]:
        try:
            results: list[Array] = self.session.run(None, dict(feeds))
        except Exception:
            raise NoReferenceError from None
        if self.name == "Clip" and self.has_halves and self.opset >= 11:
            # An infinity stops at the limit of its own type.
            y, most = results[0], np.finfo(np.float16).max
            np.copysign(most, y, out=y, where=np.abs(y) == np.finfo(y.dtype).max)
        if self.name in ("Softmax", "LogSoftmax") and results[0].dtype == np.float64:
            # Its exponential of doubles drops a NaN, which must fill its row.
            odd = ~(self.operands(feeds)[0] < np.inf)
            if odd.any():
                moved = self.replace(feeds, odd) != self.replace(feeds, odd * 0)
                results[0][odd | moved] = np.nan
        if self.name == "ReduceLogSumExp":
            holes = np.isnan(self.operands(feeds)[0])
            results[0][self.replace(feeds, holes * 200) > 100] = np.nan
        if self.name == "GlobalAveragePool":
            # Its own sum of many equal terms drifts by much of what is allowed.
            x, y = self.operands(feeds)[0], results[0]
            exact = x.mean(tuple(range(2, x.ndim)), float, keepdims=True)
            np.copyto(y, exact, where=np.isfinite(y))
        if self.name == "LRN":
            results = [normalize_locally(self.operands(feeds)[0], **self.attributes)]
        if self.name in EXTREMES:
            x, sign = self.operands(feeds)[0], EXTREMES[self.name]
            # Its search may also start from the last finite number.
            if (ends := x == -sign * np.inf).any():
                results[0][self.replace(feeds, ~ends * sign) == 0] = -sign * np.inf
            if (holes := np.isnan(x)).any():
                results[0][self.replace(feeds, holes * sign) == sign] = np.nan
        return results
