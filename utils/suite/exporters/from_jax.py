"""JAX functions through `jax.export`, with JAX's results as the expected ones."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import onnx
from jax import lax

from harness import payloads
from harness.values import Array, Feeds
from suite.exporters.recipes import main

Layer: TypeAlias = Callable[..., Any]

RNG = np.random.default_rng(0)
VOCABULARY = 49408


class Network(NamedTuple):
    function: Layer
    inputs: list[Feeds]
    shapes: dict[str, str]


def normal(*shape: int, scale: float = 1) -> Array:
    return RNG.standard_normal(shape, np.float32) * np.float32(scale)


def chain(*layers: Layer) -> Layer:
    def run(x: Any) -> Any:
        for layer in layers:
            x = layer(x)
        return x

    return run


def dense(before: int, after: int) -> Layer:
    weight, bias = normal(before, after, scale=before**-0.5), normal(after, scale=0.1)
    return lambda x: x @ weight + bias


def convolution(before: int, after: int, side: int, stride: int = 1) -> Layer:
    weight = normal(side, side, before, after, scale=before**-0.5 / side)
    return lambda x: lax.conv_general_dilated(
        x, weight, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def layer_norm(width: int) -> Layer:
    scale, bias = 1 + normal(width, scale=0.1), normal(width, scale=0.1)

    def run(x: Any) -> Any:
        centred = x - x.mean(-1, keepdims=True)
        variance = jnp.square(centred).mean(-1, keepdims=True)
        return centred * lax.rsqrt(variance + 1e-5) * scale + bias

    return run


def block(width: int, heads: int, causal: bool = False) -> Layer:
    """The same as `Block` in architectures.py."""
    first, second = layer_norm(width), layer_norm(width)
    projections = [dense(width, width) for _ in range(3)]
    merge = dense(width, width)
    mlp = chain(dense(width, 4 * width), jax.nn.gelu, dense(4 * width, width))

    def run(x: Any) -> Any:
        y = first(x)
        q, k, v = (p(y).reshape(*x.shape[:2], heads, -1) for p in projections)
        y = jax.nn.dot_product_attention(q, k, v, is_causal=causal)
        x = x + merge(y.reshape(x.shape))
        return x + mlp(second(x))

    return run


def mlp() -> Network:
    layers = dense(784, 512), jax.nn.relu, dense(512, 10), jax.nn.softmax
    inputs = [{"x": normal(batch, 784)} for batch in (1, 37)]
    return Network(chain(*layers), inputs, {"x": "batch, _"})


def cnn() -> Network:
    def pool(x: Any) -> Any:
        return lax.reduce_window(x, -jnp.inf, lax.max, *[(1, 2, 2, 1)] * 2, "VALID")

    layers = []
    for before, after in (3, 32), (32, 64), (64, 128):
        layers += [convolution(before, after, 3), jax.nn.relu, pool]
    function = chain(*layers, lambda x: x.mean((1, 2)), dense(128, 10))
    inputs = [{"image": normal(batch, 64, 64, 3)} for batch in (1, 3)]
    return Network(function, inputs, {"image": "batch, ..."})


def rnn() -> Network:
    gates, candidate = dense(192, 256), dense(192, 128)

    def step(state: Any, x: Any) -> tuple[Any, Any]:
        reset, keep = jnp.split(jax.nn.sigmoid(gates(jnp.hstack([state, x]))), 2, 1)
        proposed = jnp.tanh(candidate(jnp.hstack([reset * state, x])))
        state = keep * state + (1 - keep) * proposed
        return state, state

    def run(xs: Any) -> Any:
        return lax.scan(step, jnp.zeros((xs.shape[1], 128)), xs)

    inputs = [{"xs": normal(*sizes, 64)} for sizes in [(50, 1), (7, 4)]]
    return Network(run, inputs, {"xs": "steps, batch, _"})


def owl_vit() -> Network:
    """Scores each patch of an image against a text, and gives it a box."""
    patches, places = convolution(3, 384, 32, 32), normal(49, 384)
    vision = chain(*(block(384, 6) for _ in range(4)), layer_norm(384))
    words, positions = normal(VOCABULARY, 256), normal(16, 256)
    text = chain(*(block(256, 4, causal=True) for _ in range(4)), layer_norm(256))
    classes = dense(384, 256)
    boxes = chain(dense(384, 384), jax.nn.gelu, dense(384, 4), jax.nn.sigmoid)

    def unit(x: Any) -> Any:
        return x / jnp.linalg.norm(x, axis=-1, keepdims=True)

    def run(image: Any, tokens: Any) -> Any:
        batch = image.shape[0]
        features = vision(patches(image).reshape(batch, 49, 384) + places)
        x = text(jnp.asarray(words)[tokens] + positions)
        query = x[jnp.arange(batch), jnp.argmax(tokens, -1)]
        scores = jnp.einsum("bpd,bd->bp", unit(classes(features)), unit(query))
        return scores, boxes(features)

    inputs = [
        {
            "image": normal(batch, 224, 224, 3),
            "tokens": RNG.integers(0, VOCABULARY, (batch, 16), np.int32),
        }
        for batch in (1, 3)
    ]
    return Network(run, inputs, {"image": "batch, ...", "tokens": "batch, _"})


def transformer_block() -> Network:
    return Network(block(768, 12), [{"x": normal(1, 128, 768)}], {})


def training() -> Network:
    """One step of gradient descent on a CNN."""

    def loss(weights: list[Any], x: Any, labels: Any) -> Any:
        for weight in weights[:-1]:
            x = lax.conv_general_dilated(
                x, weight, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            x = lax.reduce_window(
                jax.nn.relu(x), -jnp.inf, lax.max, *[(1, 2, 2, 1)] * 2, "VALID"
            )
        scores = jax.nn.log_softmax(x.reshape(x.shape[0], -1) @ weights[-1])
        return -jnp.take_along_axis(scores, labels[:, None], 1).mean()

    def step(image: Any, labels: Any, *weights: Any) -> Any:
        value, slopes = jax.value_and_grad(loss)(list(weights), image, labels)
        return (
            value,
            slopes,
            [w - 0.1 * s for w, s in zip(weights, slopes, strict=True)],
        )

    shapes = (3, 3, 1, 16), (3, 3, 16, 32), (7 * 7 * 32, 10)
    weights = {f"w{n}": normal(*shape, scale=0.1) for n, shape in enumerate(shapes)}
    inputs = [
        {
            "image": normal(batch, 28, 28, 1),
            "labels": RNG.integers(0, 10, batch, np.int32),
            **weights,
        }
        for batch in (32, 5)
    ]
    return Network(step, inputs, {"image": "batch, ...", "labels": "batch"})


def gaussian_process() -> Network:
    """The mean and the variance at new points, given any number of known ones."""

    def kernel(a: Any, b: Any) -> Any:
        return jnp.exp(-jnp.square(a[:, None] - b).sum(-1) / 2)

    def predict(x: Any, y: Any, new: Any) -> Any:
        factor = jnp.linalg.cholesky(kernel(x, x) + 0.1 * jnp.eye(x.shape[0]))
        across = kernel(x, new)
        reduced = jax.scipy.linalg.solve_triangular(factor, across, lower=True)
        return jax.scipy.linalg.cho_solve((factor, True), y) @ across, 1 - jnp.square(
            reduced
        ).sum(0)

    inputs = [
        {"x": normal(n, 3), "y": normal(n), "new": normal(m, 3)}
        for n, m in [(200, 50), (7, 1)]
    ]
    return Network(predict, inputs, {"x": "n, _", "y": "n", "new": "m, _"})


def export(make: Callable[[], Network], file: Path) -> list[Feeds]:
    function, inputs, shapes = make()
    exported = payloads.export(function, inputs[0], shapes)
    outputs = [f"y{index}" for index in range(len(exported.out_avals))]
    onnx.save(payloads.wrap(exported, list(inputs[0]), outputs), file)
    file.with_suffix(".jax").write_bytes(exported.serialize())
    for index, feeds in enumerate(inputs):
        expected = payloads.evaluate(function, feeds)
        np.savez(file.with_name(f"outputs_{index}.npz"), *expected)
    return inputs


NETWORKS = {
    "mlp_jax": mlp,
    "cnn_jax": cnn,
    "rnn_jax": rnn,
    "owl_vit_jax": owl_vit,
    "block_jax": transformer_block,
    "training_jax": training,
    "gaussian_process_jax": gaussian_process,
}

if __name__ == "__main__":
    main({name: partial(export, make) for name, make in NETWORKS.items()}, small={})
