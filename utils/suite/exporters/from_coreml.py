"""Core ML neural networks through onnxmltools."""

import importlib
import math
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxmltools
from coremltools.models import datatypes
from coremltools.models.neural_network import NeuralNetworkBuilder

from harness.values import Array, Feeds, free_inputs
from suite.exporters.recipes import Recipe, main

# onnxmltools does not import the modules that register its layers.
for part in ("shape_calculators", "operator_converters"):
    importlib.import_module(f"onnxmltools.convert.coreml.{part}.neural_network")


class Network:
    """Adds layers with seeded weights. A layer has the name of its output."""

    def __init__(
        self, inputs: dict[str, tuple[int, ...]], outputs: dict[str, tuple[int, ...]]
    ) -> None:
        def features(shapes: dict[str, tuple[int, ...]]) -> list[tuple[str, object]]:
            return [(name, datatypes.Array(*shape)) for name, shape in shapes.items()]

        self.builder = NeuralNetworkBuilder(features(inputs), features(outputs))
        self.rng = np.random.default_rng(0)
        self.channels = {name: shape[0] for name, shape in inputs.items()}

    def weight(self, *shape: int, fan_in: int) -> Array:
        return self.rng.normal(0, math.sqrt(1.5 / fan_in), shape)

    def conv(
        self,
        name: str,
        x: str,
        filters: int,
        window: tuple[int, int],
        mode: str = "same",
    ) -> str:
        channels = self.channels[x]
        fan_in = channels * math.prod(window)
        weight = self.weight(*window, channels, filters, fan_in=fan_in)
        bias = self.weight(filters, fan_in=100)
        self.builder.add_convolution(
            name,
            channels,
            filters,
            *window,
            1,
            1,
            mode,
            1,
            weight,
            bias,
            True,
            input_name=x,
            output_name=name,
        )
        self.channels[name] = filters
        return name

    def activate(self, x: str, kind: str) -> str:
        name = f"{x}_{kind.lower()}"
        slopes = self.rng.uniform(0, 0.5, self.channels[x]) if kind == "PRELU" else None
        self.builder.add_activation(name, kind, x, name, slopes)
        self.channels[name] = self.channels[x]
        return name

    def pool(self, x: str) -> str:
        name = f"{x}_pool"
        self.builder.add_pooling(name, 2, 2, 2, 2, "MAX", "SAME", x, name)
        self.channels[name] = self.channels[x]
        return name

    def concat(self, name: str, parts: list[str]) -> str:
        self.builder.add_elementwise(name, parts, name, "CONCAT")
        self.channels[name] = sum(self.channels[part] for part in parts)
        return name

    def dense(self, name: str, x: str, width: int, fan_in: int) -> str:
        weight, bias = (
            self.weight(width, fan_in, fan_in=fan_in),
            self.weight(width, fan_in=100),
        )
        self.builder.add_inner_product(name, weight, bias, fan_in, width, True, x, name)
        self.channels[name] = width
        return name

    def lstm(self, name: str, x: str, width: int) -> str:
        def gates(*shape: int) -> list[Array]:
            return [self.weight(width, *shape, fan_in=2 * width) for _ in range(4)]

        size = self.channels[x]
        self.builder.add_unilstm(
            name,
            gates(width),
            gates(size),
            gates(),
            width,
            size,
            [x, "hidden_in", "cell_in"],
            [name, "hidden_out", "cell_out"],
        )
        self.channels[name] = width
        return name

    def save(self, file: Path) -> onnx.GraphProto:
        model: onnx.ModelProto = onnxmltools.convert_coreml(self.builder.spec, "coreml")
        # The converter lays each channel's slope along the last axis, where the
        # standard, and so ONNX Runtime, does not broadcast it.
        slopes = {node.input[1] for node in model.graph.node if node.op_type == "PRelu"}
        for tensor in model.graph.initializer:
            if tensor.name in slopes:
                tensor.dims[:] = [math.prod(tensor.dims), 1, 1]
        onnx.save(model, file)
        return model.graph


def activity(small: bool, file: Path) -> list[Feeds]:
    """Turi Create's classifier: a window of each sensor, and the LSTM's state."""
    window, filters, width = (10, 6, 7) if small else (100, 64, 200)
    sensors = [
        f"{kind}_{axis}" for kind in ("acceleration", "rotation") for axis in "xyz"
    ]
    net = Network(
        {
            **dict.fromkeys(sensors, (window,)),
            "hidden_in": (width,),
            "cell_in": (width,),
        },
        {"probabilities": (8,), "hidden_out": (width,), "cell_out": (width,)},
    )
    net.concat("features", sensors)
    net.builder.add_reshape("rows", "features", "rows", (1, len(sensors), 1, window), 0)
    net.channels["rows"] = len(sensors)
    x = net.activate(net.conv("conv", "rows", filters, (1, window), "valid"), "RELU")
    net.builder.add_flatten("flat", 0, x, "flat")
    net.channels["flat"] = filters
    x = net.lstm("lstm", "flat", width)
    x = net.activate(net.dense("dense", x, 2 * filters, width), "RELU")
    net.builder.add_softmax(
        "softmax", net.dense("logits", x, 8, 2 * filters), "probabilities"
    )

    graph = net.save(file)
    return [
        {
            value.name: net.rng.standard_normal(
                [dim.dim_value or 1 for dim in value.type.tensor_type.shape.dim],
                np.float32,
            )
            for value in free_inputs(graph)
        }
    ]


def openpose(small: bool, file: Path) -> list[Feeds]:
    """Two branches that refine each other's maps, over an image declared 1x1."""
    trunk = [[4], [6]] if small else [[64, 64], [128, 128], [256, 256, 256]]
    width, depth, stages = (5, 1, 2) if small else (128, 3, 3)
    maps = {"limbs": 38, "joints": 19}
    outputs: dict[str, tuple[int, ...]] = {
        f"{kind}{stages - 1}": (count, 1, 1) for kind, count in maps.items()
    }
    net = Network({"image": (3, 1, 1)}, outputs)

    def layers(name: str, x: str, widths: list[int], kind: str) -> str:
        for index, filters in enumerate(widths):
            x = net.activate(net.conv(f"{name}_{index}", x, filters, (3, 3)), kind)
        return x

    x = "image"
    for index, widths in enumerate(trunk):
        x = net.pool(layers(f"trunk{index}", x, widths, "RELU"))
    x = features = layers("features", x, [width], "PRELU")
    for stage in range(stages):
        found = [
            net.conv(
                f"{kind}{stage}",
                layers(f"{kind}{stage}", x, [width] * depth, "PRELU"),
                count,
                (1, 1),
            )
            for kind, count in maps.items()
        ]
        if stage < stages - 1:
            x = net.concat(f"stage{stage}", [*found, features])
    net.save(file)
    shapes = [(1, 3, 184, 184), (2, 3, 45, 83)]
    return [{"image": net.rng.standard_normal(shape, np.float32)} for shape in shapes]


def recipes(small: bool) -> dict[str, Recipe]:
    return {
        "activity_coreml": partial(activity, small),
        "openpose_coreml": partial(openpose, small),
    }


if __name__ == "__main__":
    main(recipes(small=False), recipes(small=True))
