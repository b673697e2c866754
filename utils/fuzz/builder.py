"""Grows a random graph, one node at a time, and knows its values.

ONNX Runtime evaluates each node that is proposed, at two sizes of the inputs. One
that it refuses is dropped, so a proposal need only be plausible. Each value also
has two shadows, which carry noise of the size of rounding errors through the
graph. They give each output its tolerance, and rule out a node whose result hangs
on rounding, such as the comparison of two nearly equal sums.
"""

import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
# An extent in each of the two runs.
Extent = tuple[int, int]

# These do not round, so their shadows get no noise.
EXACT = """Abs ArgMax ArgMin Ceil Clip Compress Concat DepthToSpace Expand Flatten Floor
Gather GatherElements GatherND GlobalMaxPool Identity Max MaxPool Min Neg Pad ReduceMax
ReduceMin Relu Reshape ReverseSequence Round Sign Slice SpaceToDepth Split Squeeze Tile
TopK Transpose Trilu Unsqueeze Where"""

MOST_ELEMENTS = 1 << 21


class UnfitError(Exception):
    """The proposal does not suit the graph."""


@dataclass
class Tensor:
    name: str
    # For each run: the value, and then its shadows.
    runs: list[list[Array]]
    is_rounded: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.runs[0][0].dtype

    @property
    def shape(self) -> list[Extent]:
        return list(zip(self.runs[0][0].shape, self.runs[1][0].shape, strict=True))

    @property
    def rank(self) -> int:
        return len(self.shape)

    def fixed(self, axis: int) -> int:
        first, second = self.shape[axis]
        if first != second or first == 0:
            raise UnfitError
        return first

    def least(self, axis: int) -> int:
        return min(self.shape[axis])


def get_scale(array: Array) -> float:
    return float(np.sqrt(np.mean(np.square(array, dtype=float)))) if array.size else 0.0


def get_spread(arrays: Sequence[Array]) -> float:
    """How far the shadows are from the value."""
    value = arrays[0].astype(float)
    return max(float(np.abs(shadow - value).max(initial=0)) for shadow in arrays[1:])


def is_stable(arrays: Sequence[Array]) -> bool:
    value = arrays[0]
    if value.size > MOST_ELEMENTS or any(a.shape != value.shape for a in arrays):
        return False
    if value.dtype.kind != "f":
        # ONNX Runtime adds some integers as doubles, and saturates.
        limit = (
            min(np.iinfo(value.dtype).max, 2**30)
            if value.dtype.itemsize > 2
            else np.inf
        )
        return (
            get_spread(arrays) == 0
            and np.abs(value.astype(float)).max(initial=0) < limit
        )
    most = 0.02 if value.dtype == np.float16 else 0.002
    is_moderate = np.abs(value.astype(float)).max(initial=0) < 2e4
    return bool(is_moderate) and get_spread(arrays) <= most * get_scale(value)


def extent(size: int | Extent) -> Extent:
    return (size, size) if isinstance(size, int) else size


class Builder:
    def __init__(self, seed: int) -> None:
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.opset = self.random.choice([*range(7, 24), 11, 13, 13, 17, 17, 18, 21])
        self.is_dynamic = self.chance(0.45)
        self.graph = onnx.GraphProto(name="random")
        self.tensors: list[Tensor] = []
        self.inputs: list[Tensor] = []
        self.numbers = itertools.count()

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def between(self, low: int, high: int) -> int:
        if low > high:
            raise UnfitError
        return self.random.randint(low, high)

    def size(self, most: int = 70) -> int:
        """Sizes near the widths of vectors and tiles are the likeliest."""
        sizes = [
            1,
            1,
            2,
            3,
            4,
            5,
            7,
            8,
            9,
            15,
            16,
            17,
            24,
            31,
            32,
            33,
            48,
            65,
            70,
            129,
            200,
        ]
        return self.random.choice([size for size in sizes if size <= most])

    def extent(self, most: int = 70) -> Extent:
        if self.is_dynamic and self.chance(0.5):
            return self.size(most), 0 if self.chance(0.04) else self.size(most)
        return extent(0 if self.chance(0.005) else self.size(most))

    def make_array(
        self, shape: Sequence[int], dtype: DTypeLike, scale: float = 1
    ) -> Array:
        kind = np.dtype(dtype).kind
        if kind == "f":
            return np.asarray(self.rng.normal(0, scale, shape), dtype)
        low, high = {"b": (0, 2), "u": (0, 12), "i": (-9, 10)}[kind]
        return np.asarray(self.rng.integers(low, high, shape), dtype)

    def feed(self, arrays: Sequence[Array]) -> Tensor:
        tensor = Tensor(f"x{next(self.numbers)}", [[array] * 3 for array in arrays])
        shape: list[int | str | None] = []
        for first, second in tensor.shape:
            if first == second and not (self.is_dynamic and self.chance(0.1)):
                shape.append(first)
            else:
                shape.append(None if self.chance(0.25) else f"n{first}_{second}")
        code = helper.np_dtype_to_tensor_dtype(tensor.dtype)
        self.graph.input.append(helper.make_tensor_value_info(tensor.name, code, shape))
        self.inputs.append(tensor)
        return tensor

    def input(
        self, shape: Sequence[int | Extent], dtype: DTypeLike, scale: float = 1
    ) -> Tensor:
        sizes = [[extent(size)[run] for size in shape] for run in (0, 1)]
        if max(np.prod(size, dtype=float) for size in sizes) > MOST_ELEMENTS:
            raise UnfitError
        return self.feed([self.make_array(size, dtype, scale) for size in sizes])

    def constant(self, value: Any, dtype: DTypeLike = np.int64) -> Tensor:
        array = np.asarray(value, dtype)
        tensor = Tensor(f"c{next(self.numbers)}", [[array] * 3] * 2)
        self.graph.initializer.append(numpy_helper.from_array(array, tensor.name))
        return tensor

    def parameter(self, value: Any, dtype: DTypeLike = np.int64) -> Tensor:
        """A constant, or at times an input that has that value."""
        if self.chance(0.15):
            tensor = self.feed([np.asarray(value, dtype)] * 2)
            for axis, size in zip(
                self.graph.input[-1].type.tensor_type.shape.dim,
                tensor.shape,
                strict=True,
            ):
                axis.dim_value = size[0]
            return tensor
        return self.constant(value, dtype)

    def operand(
        self, shape: Sequence[int | Extent], dtype: DTypeLike, scale: float = 1
    ) -> Tensor:
        """Weights, an input, or a tensor that the graph has already."""
        extents = [extent(size) for size in shape]
        alike = [t for t in self.tensors if t.shape == extents and t.dtype == dtype]
        if alike and self.chance(0.5):
            return self.random.choice(alike)
        if self.chance(0.3) or any(first != second for first, second in extents):
            return self.input(extents, dtype, scale)
        return self.constant(
            self.make_array([e[0] for e in extents], dtype, scale), dtype
        )

    def pick(
        self,
        kinds: str = "fiub",
        ranks: Sequence[int] = range(7),
        fits: Callable[[Tensor], bool] = bool,
    ) -> Tensor:
        """Mostly the newest tensor that suits, so that chains form."""
        fitting = [
            t
            for t in self.tensors
            if t.dtype.kind in kinds and t.rank in ranks and fits(t)
        ]
        if fitting and self.chance(0.95):
            return fitting[-1] if self.chance(0.7) else self.random.choice(fitting)
        rank = self.random.choice([r for r in ranks if r <= 5])
        types = {
            "f": ["float32"] * 12 + ["float64", "float16"],
            "i": ["int64", "int32", "int32", "int8"],
            "u": ["uint8"],
            "b": ["bool"],
        }
        dtype = self.random.choice([name for kind in kinds for name in types[kind]])
        most = [200, 200, 129, 48, 24, 9][rank]
        self.tensors.append(self.input([self.extent(most) for _ in range(rank)], dtype))
        return self.tensors[-1]

    def model(self, graph: onnx.GraphProto) -> onnx.ModelProto:
        opsets = [helper.make_opsetid("", self.opset)]
        opsets += [
            helper.make_opsetid(domain, 1)
            for domain in {node.domain for node in graph.node} - {""}
        ]
        return helper.make_model(graph, ir_version=10, opset_imports=opsets)

    def evaluate(
        self, node: onnx.NodeProto, used: Sequence[Tensor]
    ) -> list[list[list[Array]]]:
        """By run, by shadow and by output."""
        sources = {tensor.name: tensor for tensor in used}
        inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(t.dtype), [None] * t.rank
            )
            for name, t in sources.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
        model = self.model(helper.make_graph([node], "node", inputs, outputs))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.graph_optimization_level = (
            onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        )
        try:
            session = onnxruntime.InferenceSession(model.SerializeToString(), options)
            return [
                [
                    session.run(
                        None, {name: t.runs[run][shadow] for name, t in sources.items()}
                    )
                    for shadow in range(3)
                ]
                for run in range(2)
            ]
        except Exception:  # Its exceptions share no other base.
            raise UnfitError from None

    def add_noise(self, arrays: list[Array], floor: float) -> None:
        value = arrays[0]
        unit = 2e-3 if value.dtype == np.float16 else 3e-6
        noise = self.rng.choice([-unit, unit], value.shape) * (
            np.abs(value.astype(float)) + get_scale(value) + floor
        )
        for shadow, sign in (1, 1), (2, -1):
            if arrays[shadow].shape == value.shape:
                arrays[shadow] = np.asarray(arrays[shadow] + sign * noise, value.dtype)

    def add_many(
        self,
        count: int,
        op_type: str,
        *inputs: Tensor | None,
        outer: Sequence[Tensor] = (),
        **attributes: Any,
    ) -> list[Tensor]:
        names = [f"t{next(self.numbers)}" for _ in range(count)]
        given = {name: value for name, value in attributes.items() if value is not None}
        if [] in given.values():
            raise UnfitError
        while inputs and inputs[-1] is None:
            inputs = inputs[:-1]
        domain, _, op_type = op_type.rpartition(".")
        node = helper.make_node(
            op_type,
            [t.name if t else "" for t in inputs],
            names,
            domain=domain,
            **given,
        )
        results = self.evaluate(node, [*filter(None, inputs), *outer])
        tensors = [
            Tensor(name, [[shadow[n] for shadow in run] for run in results])
            for n, name in enumerate(names)
        ]
        for tensor in tensors:
            rounds = tensor.dtype.kind == "f" and op_type not in EXACT.split()
            tensor.is_rounded = rounds or any(
                t.is_rounded for t in filter(None, inputs)
            )
            for run, arrays in enumerate(tensor.runs):
                if rounds:
                    # A sum may cancel, and its error is then that of its terms.
                    terms = get_scale(inputs[0].runs[run][0]) if inputs[0] else 0
                    self.add_noise(arrays, min(terms, 1))
                if tensor.rank > 6 or not is_stable(arrays):
                    raise UnfitError
        self.graph.node.append(node)
        self.tensors += tensors
        return tensors

    def add(self, op_type: str, *inputs: Tensor | None, **attributes: Any) -> Tensor:
        return self.add_many(1, op_type, *inputs, **attributes)[0]

    def add_with(
        self,
        op_type: str,
        x: Tensor,
        since: int,
        lists: dict[str, Any],
        **attributes: Any,
    ) -> Tensor:
        """`lists` are attributes before the opset `since`, and inputs from then on."""
        if self.opset < since:
            return self.add(op_type, x, **lists, **attributes)
        operands = [
            None if value is None else self.constant(value) for value in lists.values()
        ]
        return self.add(op_type, x, *operands, **attributes)

    def finish(self) -> tuple[onnx.ModelProto, list[Tensor], list[Tensor]]:
        """The model, its inputs and its outputs."""
        graph = self.graph
        inner = [n for node in graph.node for a in node.attribute for n in a.g.node]
        used = {name for node in (*graph.node, *inner) for name in node.input}
        made = {name for node in graph.node for name in node.output}
        outputs = [
            t
            for t in self.tensors
            if t.name in made and (t.name not in used or self.chance(0.12))
        ]
        for tensor in outputs:
            code = helper.np_dtype_to_tensor_dtype(tensor.dtype)
            graph.output.append(
                helper.make_tensor_value_info(tensor.name, code, [None] * tensor.rank)
            )
        for values in graph.input, graph.initializer:
            for index in reversed(range(len(values))):
                if values[index].name not in used:
                    del values[index]
        return self.model(graph), [t for t in self.inputs if t.name in used], outputs
