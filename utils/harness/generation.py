"""Greedy decoding with one of Optimum's decoders."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

Feeds = dict[str, Any]


def generate(
    run: Callable[[Feeds], Sequence[Any]],
    outputs: Sequence[str],
    first: Feeds,
    count: int,
) -> Iterator[Any]:
    """The logits of `count` calls, of which each is fed by the one before."""
    feeds = dict(first)
    for step in range(count):
        logits, *caches = run(feeds)
        yield logits
        for name, cache in zip(outputs[1:], caches, strict=True):
            # Only the first call computes the caches of the encoder's states.
            if name.startswith("present") and (step == 0 or ".encoder." not in name):
                feeds[name.replace("present", "past_key_values")] = cache
        feeds["input_ids"] = logits[:, -1:].argmax(-1)
        if "use_cache_branch" in feeds:
            feeds["use_cache_branch"] = np.array([True])
        if "position_ids" in feeds:
            feeds["position_ids"] = feeds["position_ids"][:, -1:] + 1
            mask = feeds["attention_mask"]
            feeds["attention_mask"] = np.concatenate([mask, mask[:, -1:]], 1)
