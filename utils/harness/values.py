"""Inputs and outputs as ONNX's test data stores them: input_N.pb, output_N.pb."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import onnx
from numpy.typing import NDArray
from onnx import numpy_helper

Array: TypeAlias = NDArray[Any]
# A tensor, a sequence, a map or an empty optional.
Value: TypeAlias = Array | list[Any] | dict[Any, Any] | None
Feeds: TypeAlias = dict[str, Array]


def free_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """The inputs that a caller gives: those that have no initializer."""
    constants = {tensor.name for tensor in graph.initializer}
    constants |= {tensor.values.name for tensor in graph.sparse_initializer}
    return [value for value in graph.input if value.name not in constants]


def write_inputs(folder: Path, graph: onnx.GraphProto, feeds: Feeds) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, value in enumerate(free_inputs(graph)):
        tensor = numpy_helper.from_array(feeds[value.name], value.name)
        (folder / f"input_{index}.pb").write_bytes(tensor.SerializeToString())


def read_value(file: Path, declared: onnx.TypeProto) -> Value:
    data = file.read_bytes()
    match declared.WhichOneof("value"):
        case "sequence_type":
            return numpy_helper.to_list(onnx.SequenceProto.FromString(data))
        case "optional_type":
            return numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
        case "map_type":
            return numpy_helper.to_dict(onnx.MapProto.FromString(data))
        case _:
            return numpy_helper.to_array(onnx.TensorProto.FromString(data))


def read_outputs(folder: Path, graph: onnx.GraphProto) -> list[Value]:
    return [
        read_value(folder / f"output_{index}.pb", value.type)
        for index, value in enumerate(graph.output)
    ]


def data_sets(case: Path) -> Sequence[Path]:
    """The folders of stored inputs and outputs that lie beside a model."""
    return sorted(case.glob("test_data_set_*"))


def load_graph(file: Path) -> onnx.GraphProto:
    return onnx.load(file, load_external_data=False).graph
