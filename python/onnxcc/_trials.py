"""Inputs to try a model on, and how far two results are apart."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from onnxcc._errors import InvalidArgument
from onnxcc._values import STRING, TENSOR, NodeArg, get_dtype


def split_named(
    flag: str, arguments: Sequence[str], names: Sequence[str]
) -> dict[str, str]:
    """Both sides of NAME=TEXT may contain "=", so the longest name wins."""
    texts = {}
    for argument in arguments:
        fitting = [name for name in names if argument.startswith(f"{name}=")]
        if not fitting:
            form = "FILE" if flag == "--input" else "VALUE"
            raise InvalidArgument(
                f"{flag} is {argument!r}, expected NAME={form} for one of {names}"
            )
        name = max(fitting, key=len)
        texts[name] = argument[len(name) + 1 :]
    return texts


def read_tensor(file: str) -> Any:
    if not file.endswith(".pb"):
        return np.load(file)
    import onnx

    return onnx.numpy_helper.to_array(onnx.load_tensor(file))


def read_inputs(arguments: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    files = split_named("--input", arguments, names)
    return {name: read_tensor(file) for name, file in files.items()}


def make_input(
    declared: NodeArg, shape: Sequence[int], rng: np.random.Generator
) -> Any:
    """Integers are 0 or 1, which suits indices and masks alike."""
    if declared._kind != TENSOR or declared._element_type == STRING:
        raise InvalidArgument(
            f"input {declared.name!r} cannot be random; give it with --input"
        )
    dtype = get_dtype(declared._element_type)
    numbers = (
        rng.integers(0, 2, shape) if dtype.kind in "biu" else rng.uniform(-1, 1, shape)
    )
    return np.asarray(numbers, dtype)


class Difference(NamedTuple):
    # Relative to the norm. It is infinite where no tolerance applies.
    size: float = 0
    text: str = "it is equal"


def find_difference(ours: Any, theirs: Any) -> Difference:
    if isinstance(ours, dict):
        ours, theirs = (
            np.array([m.get(k, np.nan) for k in ours | theirs]) for m in (ours, theirs)
        )
    if ours is None or theirs is None:
        return Difference(0 if ours is theirs else math.inf, "only one has a value")
    if isinstance(ours, list):
        if len(ours) != len(theirs):
            return Difference(
                math.inf, f"it has {len(ours)} items against {len(theirs)}"
            )
        return max(map(find_difference, ours, theirs), default=Difference())
    if ours.shape != theirs.shape:
        text = f"its shape is {list(ours.shape)} against {list(theirs.shape)}"
        return Difference(math.inf, text)
    differs = (ours != theirs) & ((ours == ours) | (theirs == theirs))
    if not differs.any():
        return Difference()
    if ours.dtype.kind != "f":
        text = f"{np.count_nonzero(differs)} of {ours.size} elements differ"
        return Difference(math.inf, text)
    error = float(np.linalg.norm(ours[differs].astype(float) - theirs[differs]))
    norm = float(np.linalg.norm(theirs[np.isfinite(theirs)].astype(float)))
    if not norm:
        return Difference(math.inf, f"it is {error:.2g} from zero")
    size = math.inf if math.isnan(error) else error / norm
    return Difference(size, f"the error is {error / norm:.2g} of its norm")
