# The fuzzer proposes each of ONNX Runtime's operators that compile, with every
# attribute and input of its schema.
# RUN: %python %s
from collections import defaultdict
from contextlib import suppress

import onnx  # noqa: F401
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema

from fuzz import vendor
from fuzz.builder import Builder, UnfitError
from harness.vendor_operators import get_refusals

# It has no strings, and the last two are other names of Identity and FusedMatMul.
TESTED_APART = {"MurmurHash3", "Tokenizer", "SampleOp", "TransposeMatMul"}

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

listed = {name.split(".")[-1] for name, why in get_refusals().items() if not why}
listed -= TESTED_APART
schemas = [
    schema
    for schema in get_all_operator_schema()
    if schema.name in listed
    and (schema.domain == "com.microsoft" or schema.name.startswith("Simplified"))
]
assert len(schemas) > 60
missing = [
    (schema.name, part)
    for schema in schemas
    for part in [*schema.attributes, *range(len(schema.inputs))]
    if part not in proposed[schema.name]
]
assert not missing, missing
