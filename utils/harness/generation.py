"""Greedy decoding with one of Optimum's merged decoders."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx

from harness.values import Array, Feeds


def generate(
    run: Callable[[Feeds], Sequence[Any]],
    graph: onnx.GraphProto,
    first: Feeds,
    count: int,
) -> Iterator[Array]:
    """The logits of `count` calls, of which each is fed by the one before."""
    feeds = dict(first)
    for step in range(count):
        logits, *caches = run(feeds)
        yield logits
        for output, cache in zip(graph.output[1:], caches, strict=True):
            # Only the first call computes the caches of the encoder's states.
            if output.name.startswith("present") and (
                step == 0 or ".decoder." in output.name
            ):
                feeds[output.name.replace("present", "past_key_values")] = cache
        feeds["input_ids"] = logits[:, -1:].argmax(-1)
        feeds["use_cache_branch"] = np.array([True])
