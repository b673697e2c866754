"""Finds the first node where onnxcc and ONNX Runtime differ."""

import argparse
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from onnxcc._errors import Error
from onnxcc._options import DATA_FOLDER
from onnxcc._session import InferenceSession
from onnxcc._trials import find_difference, make_input, read_inputs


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
        v.name: given[v.name]
        if v.name in given
        else make_input(v, [n if isinstance(n, int) else 1 for n in v.shape], rng)
        for v in session.get_inputs()
    }

    def find_differences(
        ours: InferenceSession, exposed: Sequence[str]
    ) -> dict[str, str]:
        theirs = run_reference(file, exposed, feed)
        pairs = zip(theirs, ours.run(list(theirs), feed), strict=True)
        found = {name: find_difference(value, theirs[name]) for name, value in pairs}
        return {
            n: text for n, (size, text) in found.items() if size > arguments.tolerance
        }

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
