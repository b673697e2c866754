"""Keras models through tf2onnx."""

from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow
import tf2onnx
from keras import layers
from onnx import helper

from harness.values import Feeds
from suite.exporters.recipes import Recipe, main


def convert(model: Any, opset: int) -> onnx.ModelProto:
    signature = [tensorflow.TensorSpec(model.input_shape, name="x")]
    converted: onnx.ModelProto
    converted, _ = tf2onnx.convert.from_keras(model, signature, opset)
    return converted


def random_feeds(*shapes: tuple[int, ...]) -> list[Feeds]:
    rng = np.random.default_rng(0)
    return [{"x": rng.standard_normal(shape, np.float32)} for shape in shapes]


def narrow_mobilenet() -> Any:
    """The first blocks, up to a residual one, and the classifier."""
    whole = keras.applications.MobileNetV2((32, 32, 3), alpha=0.35, weights=None)
    pooled = layers.GlobalAveragePooling2D()(whole.get_layer("block_2_add").output)
    return keras.Model(whole.input, layers.Dense(10, "softmax")(pooled))


def list_bounds_as_inputs(graph: onnx.GraphProto) -> None:
    """As tf2onnx did for every initializer, while IR version 3 asked for that."""
    clips = [node for node in graph.node if node.op_type == "Clip"]
    bounds = {name for node in clips for name in node.input[1:]}
    graph.input.extend(
        helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        for tensor in graph.initializer
        if tensor.name in bounds
    )


def mobilenet(small: bool, lists_bounds: bool, file: Path) -> list[Feeds]:
    keras.utils.set_random_seed(0)
    model = (
        narrow_mobilenet() if small else keras.applications.MobileNetV2(weights=None)
    )
    image = model.input_shape[1:]
    # Without the statistics of a batch in the norms, activations fade.
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(keras.random.normal((4, *image)), training=True)

    converted = convert(model, 11 if lists_bounds else 15)
    if lists_bounds:
        list_bounds_as_inputs(converted.graph)
    onnx.save(converted, file)
    return random_feeds((1, *image), (3, *image))


def lstm(small: bool, file: Path) -> list[Feeds]:
    keras.utils.set_random_seed(0)
    features, width = (5, 6) if small else (40, 128)
    x = keras.Input((None, features))
    steps = layers.Bidirectional(layers.LSTM(width, return_sequences=True))(x)
    model = keras.Model(x, layers.Dense(10, "softmax")(layers.LSTM(width)(steps)))
    onnx.save(convert(model, 15), file)
    return random_feeds((1, 100, features), (4, 7, features), (2, 1, features))


def recipes(small: bool) -> dict[str, Recipe]:
    return {
        "mobilenet_keras": partial(mobilenet, small, False),
        "mobilenet_keras_bounds": partial(mobilenet, small, True),
        "lstm_keras": partial(lstm, small),
    }


if __name__ == "__main__":
    main(recipes(small=False), recipes(small=True))
