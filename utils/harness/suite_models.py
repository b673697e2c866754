"""What `utils/dev bench` and `utils/dev models` share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from devtool.common import announce
from harness.values import Feeds
from suite.catalog import MODELS, Model


def add_model_options(parser: argparse.ArgumentParser) -> None:
    def model(name: str) -> Model:
        if name not in MODELS:
            raise argparse.ArgumentTypeError(f"no model is named {name}")
        return MODELS[name]

    add = parser.add_argument
    add("models", metavar="NAME", nargs="*", type=model, help=", ".join(MODELS))
    add("--cpu", help="compile for this CPU instead of the host's")


def compiler_flags(arguments: argparse.Namespace) -> list[str]:
    return [f"--cpu={arguments.cpu}"] if arguments.cpu else []


def export(models: Sequence[Model]) -> None:
    """Exports those of the models that are missing or stale."""
    stale = [model for model in models if not model.is_current()]
    for exporter in dict.fromkeys(model.exporter for model in stale):
        names = [model.name for model in stale if model.exporter == exporter]
        exporter.environment.ensure()
        announce(f"Exporting {', '.join(names)}")
        exporter.environment.run_step(exporter.module, names, "export the models")


def read_feeds(file: Path) -> Feeds:
    with np.load(file) as archive:
        return {
            name: array.astype(object) if array.dtype.kind == "U" else array
            for name, array in archive.items()
        }


def load_feeds(model: Model) -> Feeds:
    return read_feeds(model.inputs)
