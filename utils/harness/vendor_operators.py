"""What the compiler does with each operator of ONNX Runtime's CPU provider."""

import re
import subprocess
import tempfile
from pathlib import Path

import onnx
from onnx import helper
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

from harness import tools

# The message for an operator of which nothing is known.
UNKNOWN = "--op-library"


def list_operators() -> list[tuple[str, str]]:
    """The domains and names of those that are not in the standard."""
    kernels = (
        k for k in get_all_opkernel_def() if k.provider == "CPUExecutionProvider"
    )
    return sorted(
        {
            (k.domain, k.op_name)
            for k in kernels
            if not onnx.defs.has(k.op_name, k.domain)
        }
    )


def get_refusals() -> dict[str, str]:
    """By full name: the reason, or nothing for an operator that compiles."""
    names = [f"{domain}.{name}".lstrip(".") for domain, name in list_operators()]
    nodes = [
        helper.make_node(name, ["x"], [f"y{index}"], domain=domain)
        for index, (domain, name) in enumerate(list_operators())
    ]
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1])
    graph = helper.make_graph(
        nodes, "all", [x], [onnx.ValueInfoProto(name=node.output[0]) for node in nodes]
    )
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "all.onnx")
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", 9)]), file
        )
        command = [str(tools.BIN / "onnx-translate"), str(file), "--check"]
        report = subprocess.run(command, capture_output=True, text=True, check=False)
    refusals = dict(
        re.findall(r'operator "([\w.]+)" is not supported[:;] (.*)', report.stderr)
    )
    return {name: refusals.get(name, "") for name in names}
