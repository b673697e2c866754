# The fuzzer proposes each of ONNX Runtime's operators that the docs list, with every
# attribute and input of its schema.
# RUN: %python %s %root/docs/quantization.md
import re
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import onnx  # noqa: F401
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

from fuzz import vendor
from fuzz.builder import Builder, UnfitError

proposed = defaultdict(set)


class Recorder(Builder):
    def evaluate(self, node, used):
        proposed[node.op_type] |= {attribute.name for attribute in node.attribute}
        proposed[node.op_type] |= {i for i, name in enumerate(node.input) if name}
        if node.domain:
            raise UnfitError
        return super().evaluate(node, used)


for seed in range(300):
    for propose in vendor.PROPOSALS:
        with suppress(UnfitError):
            propose(Recorder(seed))

table = Path(sys.argv[1]).read_text().split("| Kind | Operators |")[1].split("\n\n")[0]
listed = set(re.findall(r"\w+", table))
schemas = [
    schema
    for schema in get_all_operator_schema()
    if schema.name in listed
    and (schema.domain == "com.microsoft" or schema.name.startswith("Simplified"))
]
assert len(schemas) > 30
missing = [
    (schema.name, part)
    for schema in schemas
    for part in [*schema.attributes, *range(len(schema.inputs))]
    if part not in proposed[schema.name]
]
assert not missing, missing
