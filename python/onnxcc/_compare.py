"""Finds the first node where onnxcc and ONNX Runtime differ."""

import argparse
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from onnxcc._errors import Error, InvalidArgument
from onnxcc._options import DATA_FOLDER
from onnxcc._session import InferenceSession
from onnxcc._values import STRING, TENSOR, NodeArg, get_dtype


def read_inputs(arguments: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """Both sides of NAME=FILE may contain "=", so the longest name wins."""
    feed = {}
    for argument in arguments:
        fitting = [name for name in names if argument.startswith(f"{name}=")]
        if not fitting:
            raise InvalidArgument(
                f"--input is {argument!r}, expected NAME=FILE for one of {names}"
            )
        name = max(fitting, key=len)
        file = argument[len(name) + 1 :]
        is_proto = file.endswith(".pb")
        feed[name] = (
            onnx.numpy_helper.to_array(onnx.load_tensor(file))
            if is_proto
            else np.load(file)
        )
    return feed


def make_input(declared: NodeArg, rng: np.random.Generator) -> Any:
    """Integers are 0 or 1, which suits indices and masks alike."""
    if declared._kind != TENSOR or declared._element_type == STRING:
        raise InvalidArgument(
            f"input {declared.name!r} cannot be random; give it with --input"
        )
    shape = [extent if isinstance(extent, int) else 1 for extent in declared.shape]
    dtype = get_dtype(declared._element_type)
    numbers = (
        rng.integers(0, 2, shape) if dtype.kind in "biu" else rng.uniform(-1, 1, shape)
    )
    return np.asarray(numbers, dtype)


def run_reference(
    file: Path, exposed: Sequence[str], feed: Mapping[str, Any]
) -> dict[str, Any]:
    model = onnx.load(file, load_external_data=False)
    # Declared sizes may have been overridden.
    del model.graph.value_info[:]
    for value in (*model.graph.input, *model.graph.output):
        for extent in value.type.tensor_type.shape.dim:
            extent.Clear()
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in exposed)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    options.log_severity_level = 4
    options.add_session_config_entry(
        DATA_FOLDER,
        str(file.absolute().parent),
    )
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        results = session.run(None, feed)
    except Exception as error:  # Its exceptions share no other base.
        raise Error(f"ONNX Runtime cannot run the model: {error}") from None
    return dict(
        zip((value.name for value in session.get_outputs()), results, strict=True)
    )


def describe_difference(ours: Any, theirs: Any, tolerance: float) -> str | None:
    if isinstance(ours, dict):
        ours, theirs = (
            np.array([m.get(k, np.nan) for k in ours | theirs]) for m in (ours, theirs)
        )
    if ours is None or theirs is None:
        return None if ours is theirs else "only one has a value"
    if isinstance(ours, list):
        if len(ours) != len(theirs):
            return f"it has {len(ours)} items against {len(theirs)}"
        pairs = zip(ours, theirs, strict=True)
        return next(
            filter(None, (describe_difference(*p, tolerance) for p in pairs)), None
        )
    if ours.shape != theirs.shape:
        return f"its shape is {list(ours.shape)} against {list(theirs.shape)}"
    differs = (ours != theirs) & ((ours == ours) | (theirs == theirs))
    if not differs.any():
        return None
    if ours.dtype.kind != "f":
        return f"{np.count_nonzero(differs)} of {ours.size} elements differ"
    error = np.linalg.norm(ours[differs].astype(float) - theirs[differs])
    norm = np.linalg.norm(theirs[np.isfinite(theirs)].astype(float))
    if error <= tolerance * norm:
        return None
    return (
        f"the error is {error / norm:.2g} of its norm"
        if norm
        else f"it is {error:.2g} from zero"
    )


def sort_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    nodes = list(graph.node)
    producers = {
        name: n for n, node in enumerate(nodes) for name in node.output if name
    }
    sources = {
        n: [producers[i] for i in node.input if i in producers]
        for n, node in enumerate(nodes)
    }
    return [nodes[n] for n in TopologicalSorter(sources).static_order()]


def compare(arguments: argparse.Namespace) -> int:
    file = arguments.model
    flags = [f"--shape={text}" for text in arguments.shape]
    flags += [f"--dim={text}" for text in arguments.dim]
    session = InferenceSession(file, flags=flags)
    given = read_inputs(arguments.input, [value.name for value in session.get_inputs()])
    rng = np.random.default_rng(0)
    feed = {
        v.name: given[v.name] if v.name in given else make_input(v, rng)
        for v in session.get_inputs()
    }

    def find_differences(
        ours: InferenceSession, exposed: Sequence[str]
    ) -> dict[str, str]:
        theirs = run_reference(file, exposed, feed)
        pairs = zip(theirs, ours.run(list(theirs), feed), strict=True)
        found = {
            n: describe_difference(v, theirs[n], arguments.tolerance) for n, v in pairs
        }
        return {name: text for name, text in found.items() if text}

    differences = find_differences(session, [])
    if not differences:
        print(f"All outputs agree within {arguments.tolerance:g} of their norms.")
        return 0
    for name, text in differences.items():
        print(f"Output {name!r} differs: {text}.")

    nodes = sort_nodes(onnx.load(file, load_external_data=False).graph)
    outputs = {"", *(value.name for value in session.get_outputs())}
    inner = [name for node in nodes for name in node.output if name not in outputs]
    differences = find_differences(
        InferenceSession(file, outputs_at=inner, flags=flags), inner
    )
    for node in nodes:
        for name in filter(differences.__contains__, node.output):
            print(
                f"The first node that differs is {node.name or name!r} ({node.op_type})."
            )
            print(f"For its output {name!r}, {differences[name]}.")
            return 1
    print(
        "No node differs once every tensor is an output, so the cause is in fused code."
    )
    return 1
