"""What `utils/dev bench` and `utils/dev models` share."""

import argparse
from collections.abc import Sequence

import numpy as np

from devtool.common import announce
from devtool.environment import EXPORT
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
    if names := [model.name for model in models if not model.is_current()]:
        EXPORT.ensure()
        announce(f"Exporting {', '.join(names)}")
        EXPORT.run_step("suite.export", names, "export the models")


def load_feeds(model: Model) -> Feeds:
    with np.load(model.inputs) as archive:
        return dict(archive)
