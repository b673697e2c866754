"""Builds a test's graph from Python.

Starting the compiler costs more than a small case does, so put many cases in
one graph, each with inputs and outputs of its own:

    graph = Graph()
    for m in (1, 7, 33):
        x = graph.input([m, 16])
        graph.output(graph.node("MatMul", x, graph.weight([16, 24])), f"m={m}")
    check(graph.model())
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import helper, numpy_helper

from harness import seeded


def element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


class Graph:
    """Each method adds to the graph, and returns the name of the new value."""

    def __init__(self, opset: int = 21) -> None:
        self._opsets = [helper.make_opsetid("", opset)]
        self._graph = onnx.GraphProto(name="test")
        self._numbers = itertools.count()

    def _name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def input(self, shape: Sequence[int | str], dtype: DTypeLike = "float32") -> str:
        name = self._name("input")
        value = helper.make_tensor_value_info(name, element_type(dtype), shape)
        self._graph.input.append(value)
        return name

    def constant(self, value: ArrayLike, dtype: DTypeLike | None = None) -> str:
        name = self._name("constant")
        tensor = numpy_helper.from_array(np.asarray(value, dtype), name)
        self._graph.initializer.append(tensor)
        return name

    def weight(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = "float32",
        bounds: seeded.Range | None = None,
    ) -> str:
        """A constant of random values."""
        rng = seeded.generator(self._name("weight"))
        array = seeded.random_array(rng, element_type(dtype), shape, bounds)
        return self.constant(array)

    def node(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        return self.node_with_results(1, op_type, *inputs, **attributes)[0]

    def node_with_results(
        self, count: int, op_type: str, *inputs: str, **attributes: Any
    ) -> list[str]:
        results = [self._name(op_type) for _ in range(count)]
        domain, _, name = op_type.rpartition(".")
        if domain and all(opset.domain != domain for opset in self._opsets):
            self._opsets.append(helper.make_opsetid(domain, 1))
        node = helper.make_node(
            name, inputs, results, results[0], None, domain, **attributes
        )
        self._graph.node.append(node)
        return results

    def output(self, value: str, label: str | None = None) -> None:
        """`label` names the output, and so the case, where it is wrong."""
        if label:
            name = self._name(label)
            self._graph.node.append(helper.make_node("Identity", [value], [name]))
            value = name
        self._graph.output.add(name=value)

    def model(self) -> onnx.ModelProto:
        version = helper.find_min_ir_version_for(self._opsets, ignore_unknown=True)
        model = helper.make_model(
            self._graph, opset_imports=self._opsets, ir_version=version
        )
        # Before version 4 every initializer had to be an input too.
        model.ir_version = max(model.ir_version, 4)
        # This types the outputs. The compiler is to infer the rest itself.
        model = onnx.shape_inference.infer_shapes(
            model, strict_mode=len(self._opsets) == 1
        )
        del model.graph.value_info[:]
        return model
