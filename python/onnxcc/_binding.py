"""ONNX Runtime's OrtValue and IOBinding, for memory on the CPU."""

import copy
import ctypes
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from onnxcc._errors import InvalidArgument
from onnxcc._native import element_name
from onnxcc._values import get_dtype

if TYPE_CHECKING:
    from onnxcc._session import InferenceSession


def check_device(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise InvalidArgument(f"the device is {device_type!r}, expected 'cpu'")


def to_dtype(element_type: DTypeLike | int | None) -> np.dtype[Any]:
    return (
        get_dtype(element_type)
        if isinstance(element_type, int)
        else np.dtype(element_type)
    )


def view_memory(
    address: int, element_type: DTypeLike | int | None, shape: Sequence[int]
) -> NDArray[Any]:
    dtype = to_dtype(element_type)
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


class OrtValue:
    """Holds an array, and shares its memory."""

    def __init__(self, value: Any) -> None:
        self._value = value

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: NDArray[Any], device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        check_device(device_type)
        return cls(np.asarray(numpy_obj, order="C"))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> "OrtValue":
        check_device(device_type)
        return cls(np.empty(shape, to_dtype(element_type)))

    def numpy(self) -> Any:
        return self._value

    def shape(self) -> list[int]:
        return list(self._value.shape)

    def element_type(self) -> int:
        dtype = self._value.dtype
        return next(n for n in itertools.count(1) if get_dtype(n) == dtype)

    def data_type(self) -> str:
        return f"tensor({element_name(self.element_type())})"

    def data_ptr(self) -> int:
        return int(self._value.ctypes.data)

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return self._value is not None

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray)

    def update_inplace(self, np_arr: NDArray[Any]) -> None:
        np.copyto(self._value, np_arr, casting="no")


class IOBinding:
    """The inputs of a call, and the memory for its outputs.

    An output's memory may be larger than it needs. `get_outputs` then gives its start.
    """

    def __init__(self, session: "InferenceSession") -> None:
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, NDArray[Any] | None] = {}
        self._results: list[OrtValue] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue.numpy()

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        check_device(device_type)
        self._inputs[name] = view_memory(buffer_ptr, element_type, shape)

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without `buffer_ptr`, each call makes a new array."""
        check_device(device_type)
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise InvalidArgument("a buffer_ptr needs an element_type and a shape")
        else:
            self._outputs[name] = view_memory(buffer_ptr, element_type, shape)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue.numpy()

    def get_outputs(self) -> list[OrtValue]:
        return list(self._results)

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [copy.deepcopy(result.numpy()) for result in self._results]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results = []

    def synchronize_inputs(self) -> None:
        """Has no effect on the CPU."""

    def synchronize_outputs(self) -> None:
        """Has no effect on the CPU."""
