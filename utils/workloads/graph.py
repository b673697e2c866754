"""Builds a workload's model and its inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import helper, numpy_helper

from harness.values import Array, Feeds


class Free(int):
    """A size that varies from call to call in a real model."""


class Graph:
    def __init__(self, seed: int, dynamic: bool) -> None:
        self.rng, self.seed, self.dynamic = np.random.default_rng(seed), seed, dynamic
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.feeds: Feeds = {}

    def size(self, usual: int) -> int:
        return Free(
            max(1, round(usual * self.rng.uniform(0.7, 1.3))) if self.seed else usual
        )

    def feed(self, values: Array, shape: Sequence[int] = ()) -> str:
        name = f"x{len(self.feeds)}"
        dims = [
            f"n{d}" if self.dynamic and isinstance(d, Free) else int(d)
            for d in shape or values.shape
        ]
        self.inputs.append(
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(values.dtype), dims
            )
        )
        self.feeds[name] = values
        return name

    def x(self, *shape: int, dtype: DTypeLike = np.float32) -> str:
        return self.feed(self.rng.standard_normal(shape).astype(dtype), shape)

    def ints(self, limit: int, *shape: int, dtype: DTypeLike = np.int64) -> str:
        return self.feed(self.rng.integers(0, limit, shape).astype(dtype), shape)

    def w(self, *shape: int, dtype: DTypeLike = np.float32) -> Array:
        return np.asarray(
            self.rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]) or 1), dtype
        )

    def op(
        self,
        kind: str,
        *operands: Any,
        results: int = 1,
        domain: str = "",
        **attributes: Any,
    ) -> Any:
        names = []
        for operand in operands:
            if isinstance(operand, str):
                names.append(operand)
            else:
                values = np.asarray(
                    operand, np.float32 if isinstance(operand, float) else None
                )
                self.weights.append(
                    numpy_helper.from_array(values, f"w{len(self.weights)}")
                )
                names.append(self.weights[-1].name)
        outputs = [f"v{len(self.nodes)}_{n}" for n in range(results)]
        self.nodes.append(
            helper.make_node(kind, names, outputs, domain=domain, **attributes)
        )
        return outputs[0] if results == 1 else outputs

    def model(self, names: str | list[str]) -> bytes:
        outputs = [
            onnx.ValueInfoProto(name=name)
            for name in ([names] if isinstance(names, str) else names)
        ]
        opsets = [
            helper.make_opsetid(*pair)
            for pair in [("", 20), ("ai.onnx.ml", 3), ("com.microsoft", 1)]
        ]
        graph = helper.make_graph(
            self.nodes, "workload", self.inputs, outputs, self.weights
        )
        return bytes(
            helper.make_model(
                graph, opset_imports=opsets, ir_version=10
            ).SerializeToString()
        )


# Adds nodes, and gives the names of the outputs.
Workload = Callable[[Graph], Any]
Layer = Callable[[Graph, str], Any]
