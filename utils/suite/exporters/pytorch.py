"""Networks through both of PyTorch's exporters: TorchScript's and Dynamo's."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import torch

from harness.values import Feeds
from suite.exporters.networks import NETWORKS, Call, Network, make_network
from suite.exporters.recipes import Recipe, main


def torchscript_options(network: Network) -> dict[str, Any]:
    return {"dynamo": False, "opset_version": 17, "dynamic_axes": network.axes}


def dynamo_options(network: Network) -> dict[str, Any]:
    shapes = tuple(network.axes.get(name) for name in network.inputs[0])
    # To a function of `*inputs`, they are one argument.
    nested = (shapes,) if isinstance(network.module, Call) else shapes
    return {
        "dynamic_shapes": nested if network.axes else None,
        "external_data": False,
        "verbose": False,
    }


EXPORTERS = {"torchscript": torchscript_options, "dynamo": dynamo_options}


def export(name: str, exporter: str, small: bool, file: Path) -> list[Feeds]:
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        network = make_network(name, small)
        torch.onnx.export(
            network.module,
            network.example,
            str(file),
            input_names=list(network.inputs[0]),
            **EXPORTERS[exporter](network),
        )
    return network.feeds()


def recipes(small: bool) -> dict[str, Recipe]:
    return {
        f"{name}_{exporter}": partial(export, name, exporter, small)
        for name in NETWORKS
        for exporter in EXPORTERS
    }


if __name__ == "__main__":
    main(recipes(small=False), recipes(small=True))
