"""The command line that the scripts here share.

usage: python -m suite.exporters.SCRIPT NAME...
       python -m suite.exporters.SCRIPT --small [NAME...]

The first form exports models of the catalog into the cache folder. The second
writes small versions of them into the tests.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx

from harness.values import Feeds
from suite import catalog, text

# Writes a model to a file, and gives the sets of inputs to check it on.
Recipe = Callable[[Path], Sequence[Feeds]]


def export(model: catalog.Model, recipe: Recipe) -> None:
    shutil.rmtree(model.folder, ignore_errors=True)
    model.folder.mkdir(parents=True)
    for index, feeds in enumerate(recipe(model.file)):
        file = model.inputs.with_stem(f"inputs_{index}") if index else model.inputs
        np.savez(file, allow_pickle=False, **feeds)
    model.stamp.write_text(catalog.recipe(model.exporter))
    print(f"Wrote {model.file}", flush=True)


def export_small(name: str, recipe: Recipe) -> None:
    with tempfile.TemporaryDirectory() as folder:
        recipe(Path(folder) / "model.onnx")
        model = onnx.load(Path(folder) / "model.onnx")
    text.describe_weights(model.graph)
    text.write_test_input(name.replace("_", "-"), model)


def main(recipes: Mapping[str, Recipe], small: Mapping[str, Recipe]) -> None:
    names = sys.argv[1:]
    if names[:1] == ["--small"]:
        for name in names[1:] or small:
            export_small(name, small[name])
    else:
        for name in names:
            export(catalog.MODELS[name], recipes[name])
