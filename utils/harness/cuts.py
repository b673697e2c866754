"""Checks a model in parts, where it amplifies rounding errors without bound.

A tensor that is cut becomes an output, to be compared, and an input, which
takes the reference's value. So every node is still checked.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from harness.reference import with_onnxruntime
from harness.values import Feeds


def write_cut_model(
    file: Path, cuts: Sequence[str], all_feeds: Sequence[Feeds], copy: Path
) -> None:
    """Also adds the values of the new inputs to each of `all_feeds`."""
    model = onnx.load(file)
    graph = model.graph
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in cuts)
    onnx.save(model, copy)
    reference = with_onnxruntime(copy)
    given = {name: f"given {name}" for name in cuts}
    for feeds in all_feeds:
        found = map(np.asarray, reference(feeds)[-len(cuts) :])
        feeds.update(zip(given.values(), found, strict=True))

    for node in graph.node:
        node.input[:] = [given.get(name, name) for name in node.input]
    for name in given.values():
        array = all_feeds[0][name]
        element_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        shape = [None] * array.ndim
        graph.input.append(helper.make_tensor_value_info(name, element_type, shape))
    onnx.save(model, copy)
