"""Writes test/Models/Inputs: small versions of the models of every exporter."""

import sys

from devtool.common import DevError
from suite.catalog import BENCHMARKS, MODELS


def main() -> None:
    checked = [model for model in MODELS.values() if model.checked]
    for exporter in dict.fromkeys(model.exporter for model in checked):
        module = "suite.small" if exporter == BENCHMARKS else exporter.module
        exporter.environment.ensure()
        exporter.environment.run_step(module, ["--small"], "export the small models")


if __name__ == "__main__":
    try:
        main()
    except DevError as failure:
        sys.exit(f"error: {failure}")
