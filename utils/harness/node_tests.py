"""The backend tests of onnx, as folders. It ships its node tests as code."""

import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import onnx
from onnx import numpy_helper
from onnx.backend.test.case.test_case import TestCase
from onnx.backend.test.loader import DATA_DIR, load_model_tests

from devtool.common import BUILD

TOLERANCE_FILE = "tolerance.json"


def serialize(value: Any, declared: onnx.ValueInfoProto) -> bytes:
    convert: Callable[..., Any]
    match declared.type.WhichOneof("value"):
        case "sequence_type":
            convert = numpy_helper.from_list
        case "optional_type":
            convert = numpy_helper.from_optional
        case "map_type":
            convert = numpy_helper.from_dict
        case _ if isinstance(value, onnx.TensorProto):
            return bytes(value.SerializeToString())
        case _:
            convert = numpy_helper.from_array
    return bytes(convert(value, declared.name).SerializeToString())


def write_case(case: TestCase, folder: Path) -> None:
    assert case.model and case.data_sets
    graph = case.model.graph
    for number, (inputs, outputs) in enumerate(case.data_sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir(parents=True)
        for role, given, declared in (
            ("input", inputs, graph.input),
            ("output", outputs, graph.output),
        ):
            for index, value in enumerate(given):
                file = data / f"{role}_{index}.pb"
                file.write_bytes(serialize(value, declared[index]))
    onnx.save(case.model, folder / "model.onnx")
    # As in onnx's own runner.
    types = {output.type.tensor_type.elem_type for output in graph.output}
    rtol = max(case.rtol, 2**-6 if onnx.TensorProto.BFLOAT16 in types else 0)
    (folder / TOLERANCE_FILE).write_text(json.dumps({"rtol": rtol, "atol": case.atol}))


@cache
def get_folder() -> Path:
    """It has a folder for each suite, and in that one for each test."""
    folder = BUILD / "backend-tests" / onnx.__version__
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    fresh = Path(tempfile.mkdtemp(dir=folder.parent))
    with warnings.catch_warnings(action="ignore"):
        for case in load_model_tests(kind="node"):
            write_case(case, fresh / "node" / case.name)
    (fresh / "simple").symlink_to(Path(DATA_DIR, "simple"))
    try:
        os.rename(fresh, folder)
    except OSError:
        # Another process was first.
        shutil.rmtree(fresh)
    return folder
