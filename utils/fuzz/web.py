"""The random graphs as WebAssembly, in Node."""

from pathlib import Path

import numpy as np
import onnx

from fuzz.graphs import describe_difference, make_graph
from harness import tools, values


def check_in_node(seed: int, work: Path) -> str | None:
    model, inputs, outputs = make_graph(seed)
    onnx.save(model, file := work / "model.onnx")
    flags = ["--target=wasm32", f"--cpu={'relaxed-simd' if seed % 2 else 'simd128'}"]
    try:
        module = tools.compile_model(
            file, work / "model.wasm", [*flags, "--verify-each"]
        )
        for number in 0, 1:
            feeds = {tensor.name: tensor.runs[number][0] for tensor in inputs}
            values.write_inputs(work / "inputs", model.graph, feeds)
            results = tools.run_library(module, model.graph, work / "inputs", 1)
            for actual, tensor in zip(results, outputs, strict=True):
                if text := describe_difference(np.asarray(actual), tensor, number):
                    return f"with {flags[1]}, in run {number}, {tensor.name} {text}"
    except tools.ToolError as error:
        return str(error)
    return None
