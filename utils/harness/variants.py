"""Other forms of a node test, which must give the same outputs."""

import re
from collections.abc import Callable
from pathlib import Path

import onnx

from harness import values

# The operands that list something for each axis. Their length decides a rank.
AXIS_LISTS = {
    "AffineGrid": {"size"},
    "Col2Im": {"image_shape", "block_shape"},
    "ConstantOfShape": {"input"},
    "MaxUnpool": {"output_shape"},
    "Pad": {"pads"},
    "Resize": {"roi", "scales", "sizes"},
    "Slice": {"starts", "ends", "steps"},
    "Split": {"split"},
    "Tile": {"repeats"},
    "Upsample": {"scales"},
}
ALWAYS_AXIS_LISTS = {"axes", "shape"}


def tested_node(case: Path) -> onnx.NodeProto:
    """The node that a test is about, even if the test holds its expansion."""
    original = case.with_name(re.sub("_expanded.*", "", case.name))
    node: onnx.NodeProto = values.load_graph(original / "model.onnx").node[0]
    return node


def axis_lists(node: onnx.NodeProto) -> set[str]:
    wanted = AXIS_LISTS.get(node.op_type, set()) | ALWAYS_AXIS_LISTS
    formals = onnx.defs.get_schema(node.op_type, node.domain).inputs
    return {
        name
        for name, formal in zip(node.input, formals, strict=False)
        if formal.name in wanted
    }


def forget_extents(declared: onnx.TypeProto) -> None:
    for dim in declared.tensor_type.shape.dim:
        dim.Clear()
    for container in ("sequence_type", "optional_type"):
        if declared.HasField(container):
            forget_extents(getattr(declared, container).elem_type)


def make_dynamic(graph: onnx.GraphProto, case: Path, inputs: list[Path]) -> None:
    kept = axis_lists(tested_node(case))
    for value in [*graph.input, *graph.output, *graph.value_info]:
        if value.name not in kept:
            forget_extents(value.type)


def make_constant(graph: onnx.GraphProto, case: Path, inputs: list[Path]) -> None:
    for value, file in list(zip(values.free_inputs(graph), inputs, strict=True)):
        if value.type.HasField("tensor_type"):
            tensor = graph.initializer.add()
            tensor.ParseFromString(file.read_bytes())
            tensor.name = value.name
            graph.input.remove(value)
            inputs.remove(file)


# Each edits the graph of a test, and the list of its input files.
VARIANTS: dict[str, Callable[[onnx.GraphProto, Path, list[Path]], None]] = {
    "dynamic": make_dynamic,
    "constant": make_constant,
}


def write_variant(variant: str, case: Path, target: Path) -> Path:
    """Makes `target` a test's folder that holds a variant of `case`."""
    model = onnx.load(case / "model.onnx")
    [source] = values.data_sets(case)
    count = len(values.free_inputs(model.graph))
    inputs = [source / f"input_{index}.pb" for index in range(count)]
    VARIANTS[variant](model.graph, case, inputs)

    folder = target / source.name
    folder.mkdir(parents=True)
    onnx.save(model, target / "model.onnx")
    for index, file in enumerate(inputs):
        (folder / f"input_{index}.pb").symlink_to(file)
    for file in source.glob("output_*.pb"):
        (folder / file.name).symlink_to(file)
    return target
