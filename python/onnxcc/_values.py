"""Inputs and outputs: their declared types, and the values that are no plain arrays.

`native/Values.h` describes the tuples in which those pass.
"""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from onnxcc._errors import Error, InvalidArgument
from onnxcc._native import element_bits, element_name

if TYPE_CHECKING:
    from onnxcc._native import _Info

TENSOR, SEQUENCE, OPTIONAL, MAP = 1, 2, 3, 4
STRING, BFLOAT16 = 8, 16
ELEMENT_TYPES = list(itertools.takewhile(element_bits, itertools.count(1)))


def get_dtype(element_type: int) -> np.dtype[Any]:
    name = element_name(element_type)
    if element_type < BFLOAT16:
        return np.dtype({"float": "float32", "string": "object"}.get(name, name))
    try:
        import ml_dtypes
    except ImportError:
        raise Error(f"NumPy needs the package ml_dtypes for {name} tensors") from None
    # Its types that have no infinity all say so.
    suffix = (
        "fnu" if name.endswith("m0") else "fn" * name.startswith(("float4", "float6"))
    )
    scalar: type[np.generic] = getattr(
        ml_dtypes, re.sub(r"(\d)e", r"\1_e", name, count=1) + suffix
    )
    return np.dtype(scalar)


def get_element_type(dtype: np.dtype[Any]) -> int:
    if dtype.kind in "OSUT":
        return STRING
    for element_type in ELEMENT_TYPES:
        if get_dtype(element_type) == dtype:
            return element_type
    raise InvalidArgument(f"ONNX has no element type for {dtype}")


# Of the element types that pass as arrays, by their numbers.
PLAIN_DTYPES = [None if n in (0, STRING) else get_dtype(n) for n in range(BFLOAT16)]


@dataclass(frozen=True, repr=False)
class NodeArg:
    """An input or an output, as the model declares it."""

    name: str
    type: str
    _shape: tuple[int | str | None, ...]
    _kind: int
    _element_type: int
    _element: "NodeArg | None"

    @property
    def shape(self) -> list[int | str | None]:
        """A new list, in which a dynamic extent is its name, or None."""
        return list(self._shape)

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape})"

    @staticmethod
    def _read(info: "_Info") -> "NodeArg":
        name, kind, element_type, shape, held = info
        element = NodeArg._read(held) if held else None
        text = f"tensor({element_name(element_type)})"
        if element and kind == MAP:
            text = f"map({element_name(element_type)},{element.type})"
        elif element:
            text = f"{'seq' if kind == SEQUENCE else 'optional'}({element.type})"
            shape = element.shape if kind == OPTIONAL else []
        return NodeArg(name, text, tuple(shape), kind, element_type, element)

    def _is_plain(self) -> bool:
        return self._kind == TENSOR and STRING != self._element_type < BFLOAT16

    def _check_memory(self, array: Any) -> Any:
        """Returns `array` if this output can be written into it."""
        if (
            self._kind != TENSOR
            or self._element_type == STRING
            or element_bits(self._element_type) < 8
        ):
            problem = "which cannot be bound to memory"
        elif not isinstance(array, np.ndarray):
            problem = f"but is bound to a {type(array).__name__}"
        elif array.dtype != get_dtype(self._element_type):
            problem = f"but is bound to {array.dtype}"
        elif not (array.flags.c_contiguous and array.flags.writeable):
            problem = "and needs memory that is contiguous and writable"
        else:
            return array
        raise InvalidArgument(f"output {self.name!r} is a {self.type}, {problem}")


def pack(array: NDArray[Any], element_type: int) -> NDArray[Any]:
    stored = array.reshape(-1).view(np.uint8)
    if (bits := element_bits(element_type)) >= 8:
        return stored
    digits = np.unpackbits(stored[:, None], axis=1, count=bits, bitorder="little")
    return np.packbits(digits, bitorder="little")


def unpack(data: bytes, element_type: int, shape: tuple[int, ...]) -> NDArray[Any]:
    stored: NDArray[Any] = np.frombuffer(data, np.uint8)
    if (bits := element_bits(element_type)) < 8:
        digits = np.unpackbits(stored, count=math.prod(shape) * bits, bitorder="little")
        stored = np.packbits(digits.reshape(-1, bits), axis=1, bitorder="little")
    return stored.view(get_dtype(element_type)).reshape(shape).copy()


def to_array(value: Any, element_type: int) -> NDArray[Any]:
    """Python's numbers and lists take the declared type. Arrays keep their own."""
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        value = np.from_dlpack(value)
    if not hasattr(value, "__array__"):
        array = np.asarray(value, get_dtype(element_type))
        # NumPy lets integers wrap around, unless they are Python's own.
        if array.dtype.kind in "iu":
            given = np.asarray(value)
            if given.dtype.kind in "iu" and (given != array).any():
                raise OverflowError("a number is out of range")
        return array
    return make_plain(value)


def make_plain(value: Any) -> NDArray[Any]:
    """An array in row-major and native byte order, which shares memory if it can."""
    array = np.asarray(value, order="C")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def encode_tensor(value: Any, element_type: int) -> Any:
    if element_type == BFLOAT16 and hasattr(value, "contiguous"):
        # NumPy cannot take these from PyTorch.
        return value.contiguous()
    array = to_array(value, element_type)
    if element_type == STRING and array.dtype.kind in "OSUT":
        return TENSOR, STRING, array.shape, array.ravel().tolist()
    if array.dtype != get_dtype(element_type):
        raise ValueError(f"its elements are {array.dtype}")
    if element_type < BFLOAT16:
        return array
    return TENSOR, element_type, array.shape, pack(array, element_type)


def encode_any(value: Any, declared: NodeArg) -> Any:
    element = declared._element
    if not element:
        if value is None:
            raise ValueError("it is None")
        return encode_tensor(value, declared._element_type)
    if declared._kind == MAP:
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, Mapping):
            raise ValueError(f"it is a {type(value).__name__}")
        keys = encode_tensor(list(value), declared._element_type)
        values = encode_tensor(list(value.values()), element._element_type)
        return MAP, 0, (len(value),), [keys, values]
    if declared._kind == OPTIONAL:
        value = [] if value is None else [value]
    return declared._kind, 0, (len(value),), [encode_any(v, element) for v in value]


def encode(value: Any, declared: NodeArg) -> Any:
    try:
        return encode_any(value, declared)
    except (BufferError, OverflowError, RuntimeError, TypeError, ValueError) as error:
        message = f"input {declared.name!r} is not a {declared.type}: {error}"
        raise InvalidArgument(message) from None


def decode(value: Any) -> Any:
    if not isinstance(value, tuple):
        return value
    kind, element_type, shape, data = value
    if kind == TENSOR and element_type == STRING:
        return np.array(data, object).reshape(shape)
    if kind == TENSOR:
        return unpack(data, element_type, shape)
    items = [decode(item) for item in data]
    if kind == MAP:
        return dict(zip(items[0].tolist(), items[1].tolist(), strict=True))
    return items if kind == SEQUENCE else next(iter(items), None)
