# What jax2tf and tf2onnx wrote, with JAX's results. A model that is just one
# XlaCallModule is compiled from its bare payload too.
# RUN: %check-model %S/Inputs/cases/* --rtol 1e-4 --atol 1e-5
# RUN: rm -rf %t && mkdir %t && %python %s %S/Inputs/cases %t

import sys
from pathlib import Path

import onnx
from onnx import helper

from harness import tools, values

cases, work = map(Path, sys.argv[1:])
called = sorted(cases.glob("call_*"))
assert len(called) == 6
for case in called:
    graph = onnx.load(case / "model.onnx").graph
    (node,) = (node for node in graph.node if node.op_type == "XlaCallModule")
    payload = work / "module.mlirbc"
    payload.write_bytes(helper.get_node_attr_value(node, "module"))
    platforms = b",".join(helper.get_node_attr_value(node, "platforms")).decode()
    flags = ["--platforms", platforms] if "," in platforms else []
    library = tools.compile_model(payload, work / "module.so", flags)
    weights = {tensor.name: tensor for tensor in graph.initializer}
    for data in values.data_sets(case):
        given = iter(sorted(data.glob("input_*.pb")))
        for index, name in enumerate(node.input):
            tensor = weights.get(name) or onnx.load_tensor(next(given))
            onnx.save_tensor(tensor, work / f"input_{index}.pb")
        files = ["--inputs", work, "--expect", data]
        tools.call("onnx-run", library, *files, "--rtol=1e-4", "--atol=1e-5")
        for file in work.glob("input_*.pb"):
            file.unlink()
