"""Writes test/Models/Inputs: the suite's architectures, narrow and short.

Run it with `utils/dev regenerate small-models`.
"""

import math
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import onnx
from torch import nn
from torchvision import models as vision
from torchvision.models.googlenet import BasicConv2d, Inception
from torchvision.models.resnet import Bottleneck

from suite import text
from suite.architectures import Bert, East
from suite.export import Exported, image, tokens

CLASSES = 10
NARROWING = 8
VOCABULARY = 100


class NarrowResNet(vision.ResNet):
    def __init__(self) -> None:
        super().__init__(Bottleneck, [2, 1, 1, 1])
        self.fc = nn.Linear(512 * Bottleneck.expansion // NARROWING, CLASSES)

    def _make_layer(self, block: Any, planes: int, *args: Any, **kwargs: Any) -> Any:
        return super()._make_layer(block, planes // NARROWING, *args, **kwargs)


def narrow_googlenet() -> nn.Module:
    def conv(inputs: int, outputs: int, **options: Any) -> nn.Module:
        inputs = inputs if inputs == 3 else inputs // NARROWING
        return BasicConv2d(inputs, outputs // NARROWING, **options)

    blocks = [conv, partial(Inception, conv_block=conv), None]
    model = vision.GoogLeNet(aux_logits=False, init_weights=True, blocks=blocks)
    # Both map 512 channels to 512, and add nothing that their neighbours lack.
    model.inception4b = model.inception4c = nn.Identity()
    model.fc = nn.Linear(model.fc.in_features // NARROWING, CLASSES)
    return model


def narrow_mobilenet() -> nn.Module:
    # Each stage's expansion, channels, blocks and stride.
    stages = [[1, 8, 1, 1], [6, 8, 2, 2], [6, 16, 1, 2], [3, 24, 1, 2], [2, 40, 2, 2]]
    return vision.MobileNetV2(CLASSES, inverted_residual_setting=stages)


def narrow_east() -> nn.Module:
    return East(narrow_mobilenet(), taps=(3, 4, 5), widths=(24, 16, 8))


def narrow_bert() -> nn.Module:
    return Bert(
        vocab_size=VOCABULARY,
        max_position_embeddings=80,
        hidden_size=48,
        num_hidden_layers=2,
        num_attention_heads=4,
        intermediate_size=80,
    )


RECIPES = {
    "resnet": Exported(NarrowResNet, partial(image, 72), 17),
    "mobilenet-opset10": Exported(narrow_mobilenet, partial(image, 72), 10),
    "mobilenet-opset11": Exported(narrow_mobilenet, partial(image, 72), 11),
    "mobilenet-batchnorm": Exported(
        narrow_mobilenet, partial(image, 72), 11, fold=False
    ),
    "googlenet": Exported(narrow_googlenet, partial(image, 72), 12),
    "east": Exported(narrow_east, partial(image, 96), 11),
    "bert": Exported(narrow_bert, partial(tokens, 16, VOCABULARY), 17, dynamic=True),
    # Before opset 17 a layer norm is spelled out, as in most published encoders.
    "bert-opset14": Exported(
        narrow_bert, partial(tokens, 16, VOCABULARY), 14, dynamic=True
    ),
}


def distribution(op_type: str, operand: int, shape: list[int]) -> tuple[str, str]:
    """One that keeps activations near 1, so that the output shows every layer."""
    match op_type, operand:
        case "Conv", 1:
            return "normal", f"0 {math.sqrt(2 / math.prod(shape[1:])):.3g}"
        case "Gemm", 1:
            return "normal", f"0 {math.sqrt(1 / shape[1]):.3g}"
        case "MatMul", 1:
            return "normal", f"0 {math.sqrt(1 / shape[0]):.3g}"
        case "Gather", 0:
            return "normal", "0 1"
        case ("BatchNormalization", 1 | 4) | ("LayerNormalization" | "Mul", 1):
            return "uniform", "0.5 1.5"
        case _:
            return "normal", "0 0.1"


def replace_weights(graph: onnx.GraphProto) -> None:
    uses = {
        name: (node.op_type, operand)
        for node in graph.node
        for operand, name in enumerate(node.input)
        if node.op_type != "Identity"
    }
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT:
            chosen = distribution(*uses[tensor.name], list(tensor.dims))
            text.set_distribution(tensor, *chosen)


def main() -> None:
    for name, recipe in RECIPES.items():
        with tempfile.TemporaryDirectory() as folder:
            recipe.write(Path(folder) / "model.onnx")
            model = onnx.load(Path(folder) / "model.onnx")
        replace_weights(model.graph)
        text.write_test_input(name, model)


if __name__ == "__main__":
    main()
