"""Inputs and expected outputs that are written in the comments of ONNX text.

Each `# DATA:` line starts a set. The indented comment after it lists the graph's
inputs and outputs by name, in the syntax of initializers:

    # DATA:
    #   float[2] x = {-1, 2},
    #   float[2] y = {0, 2}
"""

import re
from pathlib import Path

import onnx
from onnx import numpy_helper

from harness import values

DATA = re.compile(r"^# DATA:\n((?:#   .*\n)+)", re.MULTILINE)


def write_data_sets(text: str, graph: onnx.GraphProto, case: Path) -> bool:
    """Writes the test_data_set_N folders of `case`. False if there are none."""
    blocks = DATA.findall(text)
    for index, block in enumerate(blocks):
        listed = re.sub(r"^#", "", block, flags=re.MULTILINE)
        tensors = onnx.parser.parse_graph(f"data () => () <{listed}> {{}}").initializer
        named = {tensor.name: tensor for tensor in tensors}
        folder = case / f"test_data_set_{index}"
        arrays = {name: numpy_helper.to_array(named[name]) for name in named}
        values.write_inputs(folder, graph, arrays)
        for number, output in enumerate(graph.output):
            onnx.save_tensor(named[output.name], folder / f"output_{number}.pb")
    return bool(blocks)
