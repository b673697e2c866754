"""Exports JAX functions, and wraps them as jax2tf and tf2onnx do."""

from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np
import onnx
from onnx import helper

from harness.values import Array, Feeds

DOMAIN = "ai.onnx.converters.tensorflow"

# Takes the inputs in order, and gives an array or a list of them.
Function = Callable[..., Any]

# JAX exports these only if it is told to.
UNSTABLE_CALLS = [
    jax.export.DisabledSafetyCheck.custom_call(f"lapack_{routine}_ffi")
    for routine in ("sgeqp3", "zgeqp3", "sormqr", "zunmqr")
]


def export(
    function: Function, feeds: Feeds, shapes: Mapping[str, str], platform: str = "cpu"
) -> Any:
    """`shapes` gives some inputs symbolic sizes, as in "batch, _"."""
    specs = jax.export.symbolic_args_specs(
        list(feeds.values()), [shapes.get(name) for name in feeds]
    )
    return jax.export.export(
        jax.jit(function, keep_unused=True),
        platforms=[platform],
        disabled_checks=UNSTABLE_CALLS,
    )(*specs)


def evaluate(function: Function, feeds: Feeds) -> list[Array]:
    results = jax.jit(function)(*feeds.values())
    return [np.asarray(result) for result in jax.tree.leaves(results)]


def describe(name: str, value: Any) -> onnx.ValueInfoProto:
    shape = [size if isinstance(size, int) else None for size in value.shape]
    element_type = helper.np_dtype_to_tensor_dtype(np.dtype(value.dtype))
    return helper.make_tensor_value_info(name, element_type, shape)


def wrap(exported: Any, inputs: list[str], outputs: list[str]) -> onnx.ModelProto:
    """A model of one XlaCallModule."""
    node = helper.make_node(
        "XlaCallModule",
        inputs,
        outputs,
        "call",
        domain=DOMAIN,
        module=exported.mlir_module_serialized,
        version=exported.calling_convention_version,
        platforms=[name.upper() for name in exported.platforms],
    )
    graph = helper.make_graph(
        [node],
        exported.fun_name,
        list(map(describe, inputs, exported.in_avals)),
        list(map(describe, outputs, exported.out_avals)),
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(DOMAIN, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)
