"""Seeded random inputs and weights."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from harness.values import Array, Feeds, free_inputs

Range = tuple[float, float]

# Small enough not to overflow, and safe to divide by.
INTEGER_RANGE: Range = (1, 8)


def generator(name: str, seed: int = 0) -> np.random.Generator:
    """Each tensor has a stream of its own, so adding one changes no other."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def random_array(
    rng: np.random.Generator,
    element_type: int,
    shape: Sequence[int],
    bounds: Range | None = None,
) -> Array:
    """Uniform within `bounds`, ends included. Without them floats are normal."""
    dtype = helper.tensor_dtype_to_np_dtype(element_type)
    if "float" in dtype.name:
        values = rng.uniform(*bounds, shape) if bounds else rng.standard_normal(shape)
        return np.asarray(values).astype(dtype)
    low, high = bounds or ((0, 1) if dtype == np.bool_ else INTEGER_RANGE)
    integers = rng.integers(int(low), int(high), shape, endpoint=True)
    return np.asarray(integers).astype(dtype)


def random_feeds(
    graph: onnx.GraphProto,
    dims: Mapping[str, int],
    ranges: Mapping[str, Range],
    seed: int = 0,
) -> Feeds:
    """Values for a graph's inputs. `dims` sizes its symbolic extents."""
    feeds = {}
    for value in free_inputs(graph):
        tensor = value.type.tensor_type
        shape = []
        for dim in tensor.shape.dim:
            if dim.HasField("dim_value"):
                shape.append(dim.dim_value)
            elif (name := dim.dim_param or "?") in dims or "?" in dims:
                shape.append(dims[name if name in dims else "?"])
            else:
                raise ValueError(f'input "{value.name}" needs a size for "{name}"')
        feeds[value.name] = random_array(
            generator(value.name, seed), tensor.elem_type, shape, ranges.get(value.name)
        )
    return feeds


def fill_weights(graph: onnx.GraphProto) -> None:
    """Gives values to the initializers that name a distribution in their place.

    In ONNX text they read `float[8,4] w = ["normal": "MEAN STD"]` or
    `["uniform": "LOW HIGH"]`, which is the syntax of external data.
    """
    for tensor in graph.initializer:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        rng = generator(tensor.name)
        if "uniform" in entries:
            low, high = map(float, entries["uniform"].split())
            array = random_array(rng, tensor.data_type, tensor.dims, (low, high))
        elif "normal" in entries:
            mean, std = map(float, entries["normal"].split())
            dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
            array = np.asarray(rng.normal(mean, std, tensor.dims)).astype(dtype)
        else:
            continue
        tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
