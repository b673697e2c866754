"""Checks compiled JAX functions against JAX. All cases share one compilation:

cases = Cases()
cases.add("sum", lambda x: x.sum(0), floats(3, 4))
cases.add("any batch", jnp.tanh, floats(3, 4), shapes=["n, _"])
cases.check()
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import onnx
from numpy.typing import DTypeLike
from onnx import numpy_helper

from harness import payloads, values
from harness.check import Options, check
from harness.compare import Tolerance
from harness.payloads import Function
from harness.values import Array, Feeds

RNG = np.random.default_rng(0)


def floats(*shape: int, dtype: DTypeLike = "float32") -> Array:
    return np.asarray(RNG.standard_normal(shape)).astype(dtype)


def integers(low: int, high: int, *shape: int, dtype: DTypeLike = "int32") -> Array:
    return np.asarray(RNG.integers(low, high, shape)).astype(dtype)


class Cases:
    def __init__(self) -> None:
        self._functions: list[tuple[Function, int]] = []
        self._feeds: Feeds = {}
        self._shapes: dict[str, str] = {}
        self._outputs: list[str] = []

    def add(
        self, name: str, function: Function, *inputs: Any, shapes: Sequence[str] = ()
    ) -> None:
        names = [f"x{len(self._feeds) + index}" for index in range(len(inputs))]
        arrays = [np.asarray(jax.numpy.asarray(array)) for array in inputs]
        self._feeds |= zip(names, arrays, strict=True)
        self._shapes |= zip(names, shapes, strict=False)
        self._functions.append((function, len(inputs)))
        for _ in jax.tree.leaves(jax.eval_shape(function, *arrays)):
            self._outputs.append(f"{name} #{len(self._outputs)}")

    def _run_all(self, *inputs: Any) -> list[Any]:
        remaining = iter(inputs)
        return [
            function(*(next(remaining) for _ in range(count)))
            for function, count in self._functions
        ]

    def check(self, platform: str = "cpu") -> None:
        exported = payloads.export(self._run_all, self._feeds, self._shapes, platform)
        model = payloads.wrap(exported, list(self._feeds), self._outputs)
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "test_data_set_0")
            onnx.save(model, Path(folder, "model.onnx"))
            values.write_inputs(data, model.graph, self._feeds)
            for index, y in enumerate(payloads.evaluate(self._run_all, self._feeds)):
                onnx.save_tensor(
                    numpy_helper.from_array(y), data / f"output_{index}.pb"
                )
            check(Path(folder), Options(tolerance=Tolerance(1e-4, 1e-5)))
