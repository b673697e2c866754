"""Grows a random graph, one node at a time, and knows its values.

ONNX Runtime evaluates each node that is proposed, at two sizes of the inputs. One
that it refuses is dropped, so a proposal need only be plausible. So is one whose
result hangs on rounding, such as the comparison of two nearly equal sums.
"""

import itertools
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

from fuzz import data, rounding
from fuzz.reference import NoReferenceError, Reference
from fuzz.rounding import MOST_ELEMENTS

Array = NDArray[Any]
# An extent in each of the two runs.
Extent = tuple[int, int]


class UnfitError(Exception):
    """The proposal does not suit the graph."""


@dataclass
class Tensor:
    name: str
    # For each run: the value, and then its shadows, if it is not exact.
    runs: list[list[Array]]
    # Whether its type is float16, though its values were computed as floats.
    is_wide: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float16) if self.is_wide else self.runs[0][0].dtype

    @property
    def is_rounded(self) -> bool:
        return any(run[1:] for run in self.runs)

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


def extent(size: int | Extent) -> Extent:
    return (size, size) if isinstance(size, int) else size


def get_read_names(graph: onnx.GraphProto) -> set[str]:
    inner = [get_read_names(a.g) for node in graph.node for a in node.attribute]
    return {name for node in graph.node for name in node.input}.union(*inner)


class Builder:
    def __init__(self, seed: int) -> None:
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.opset = self.random.choice([*range(7, 24), 11, 13, 13, 17, 17, 18, 21])
        self.is_dynamic = self.chance(0.45)
        self.float_type = "float16" if self.chance(0.15) else "float32"
        self.traits = [trait for trait in data.TRAITS if self.chance(0.25)]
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
        self,
        shape: Sequence[int],
        dtype: DTypeLike,
        scale: float = 1,
        is_input: bool = False,
    ) -> Array:
        kind = np.dtype(dtype).kind
        if kind == "f":
            share = 0.7 if is_input and scale == 1 else 0.1
            traits = [
                t for t in self.traits if self.chance(0.8 if t == "whole" else share)
            ]
            if np.dtype(dtype) == np.float16 and self.chance(0.7 * share):
                traits.append("large")
            return data.draw_floats(self.rng, shape, np.dtype(dtype), scale, traits)
        low, high = {"b": (0, 2), "u": (0, 12), "i": (-9, 10)}[kind]
        return np.asarray(self.rng.integers(low, high, shape), dtype)

    def feed(self, arrays: Sequence[Array]) -> Tensor:
        tensor = Tensor(f"x{next(self.numbers)}", [[array] for array in arrays])
        shape: list[int | str | None] = []
        for first, second in tensor.shape:
            if first == second and not (self.is_dynamic and self.chance(0.1)):
                shape.append(first)
            else:
                # Exporters also give one name to axes that differ.
                shape.append(self.one_of(None, None, "n", *[f"n{first}_{second}"] * 7))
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
        return self.feed(
            [self.make_array(size, dtype, scale, is_input=True) for size in sizes]
        )

    def constant(self, value: Any, dtype: DTypeLike = np.int64) -> Tensor:
        array = np.asarray(value, dtype)
        tensor = Tensor(f"c{next(self.numbers)}", [[array]] * 2)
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
            "f": [self.float_type] * 12 + ["float64", "float16"],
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

    def evaluate(self, node: onnx.NodeProto, used: Sequence[Tensor]) -> list[Tensor]:
        # NumPy has no type for narrower floats, so those cannot be fed.
        stored = {
            t.name: t.runs[0][0] for t in used if t.dtype.name.startswith("float8")
        }
        sources = {t.name: t for t in used if t.name not in stored}
        # Some of ONNX Runtime's own operators need their weights' extents.
        inputs = [
            helper.make_tensor_value_info(
                name,
                helper.np_dtype_to_tensor_dtype(t.dtype),
                [m if node.domain and m == n else None for m, n in t.shape],
            )
            for name, t in sources.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output]
        model = self.model(
            helper.make_graph(
                [node],
                "node",
                inputs,
                outputs,
                [numpy_helper.from_array(x, n) for n, x in stored.items()],
            )
        )
        try:
            reference = Reference(model)
            runs = [
                rounding.evaluate(
                    reference, {n: t.runs[run] for n, t in sources.items()}, self.rng
                )
                for run in range(2)
            ]
        except NoReferenceError:
            raise UnfitError from None
        return [
            Tensor(name, [run[n] for run in runs], reference.gives_halves[n])
            for n, name in enumerate(node.output)
        ]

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
        tensors = self.evaluate(node, [*filter(None, inputs), *outer])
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
        used = get_read_names(graph)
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
