# Every version of every operator in libonnx's registry is accounted for.
# RUN: onnx-opt --print-operators /dev/null -o /dev/null | %python %s
import sys

from onnx import defs

REFUSED = {"ImageDecoder", "ai.onnx.preview.training.Gradient"}

# Old versions whose signature differs only in ways that need no rewriting.
COMPATIBLE = {
    # The old default is made explicit.
    "Selu": {1},
    # These have expansions of their own.
    "Hardmax": {1, 11},
    "LogSoftmax": {1, 11},
    "Softmax": {1, 11},
}


def full_name(schema):
    return f"{schema.domain}.{schema.name}".lstrip(".")


def fits(old, new):
    """Whether each node that is valid for `old` reads the same under `new`."""
    if old.max_input > new.max_input or old.max_output > new.max_output:
        return False
    kept = new.attributes
    return all(
        name in kept
        and kept[name].type == attribute.type
        and kept[name].default_value == attribute.default_value
        for name, attribute in old.attributes.items()
        if name != "consumed_inputs"
    )


listed = {}
for line in sys.stdin:
    name, version, *notes = line.split()
    listed[name, int(version)] = notes

problems = []
for schema in defs.get_all_schemas_with_history():
    name, version = full_name(schema), schema.since_version
    notes = listed.pop((name, version))
    if ("unsupported" in notes) != (name in REFUSED):
        problems.append(f"{name} {version} is {notes[0]}")
    newest = defs.get_schema(schema.name, schema.domain)
    is_handled = "upgraded" in notes or version in COMPATIBLE.get(name, ())
    if not is_handled and not fits(schema, newest):
        problems.append(f"{name} {version} needs an upgrade")
problems += [f"{key} is not in the registry" for key in listed]
assert not problems, "\n".join(problems)
