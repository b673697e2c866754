"""ONNX Runtime's OrtValue and IOBinding, for memory on the CPU."""

import copy
import ctypes
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from onnxcc._environment import check_device
from onnxcc._errors import InvalidArgument
from onnxcc._native import element_bits, element_name
from onnxcc._unsupported import unsupported
from onnxcc._values import (
    STRING,
    NodeArg,
    decode,
    get_dtype,
    get_element_type,
    make_plain,
)

if TYPE_CHECKING:
    from onnxcc._session import InferenceSession


def to_dtype(element_type: DTypeLike | int | None) -> np.dtype[Any]:
    return (
        get_dtype(element_type)
        if isinstance(element_type, int)
        else np.dtype(element_type)
    )


def view_memory(
    address: int,
    element_type: DTypeLike | int | None,
    shape: Sequence[int],
    owner: object = None,
) -> NDArray[Any]:
    dtype = to_dtype(element_type)
    if dtype.kind in "OSUT" or element_bits(get_element_type(dtype)) < 8:
        raise InvalidArgument(f"a buffer_ptr cannot hold elements of {dtype}")
    count = math.prod(shape)
    if min(shape, default=0) < 0 or (count > 0 and not address):
        raise InvalidArgument(f"buffer_ptr {address} cannot have shape {list(shape)}")
    memory = (ctypes.c_char * (count * dtype.itemsize)).from_address(address)
    vars(memory)["owner"] = owner
    return np.frombuffer(memoryview(memory), dtype).reshape(shape)


def unwrap(value: Any) -> Any:
    """What an OrtValue holds, ours or ONNX Runtime's. Anything else stays as it is."""
    if isinstance(value, OrtValue):
        return value.numpy()
    if type(value).__name__ != "OrtValue":
        return value
    if not value.has_value():
        return None
    check_device(value.device_name())
    if not value.is_tensor():
        unsupported("an OrtValue of ONNX Runtime's that is no tensor")()
    if value.element_type() == STRING:
        return value.numpy()
    return view_memory(value.data_ptr(), value.element_type(), value.shape(), value)


def share(value: Any) -> Any:
    """A view, so that no one else's assignment to `shape` or `dtype` reaches it."""
    return value.view() if isinstance(value, np.ndarray) else value


def is_start_of(shape: Sequence[int], memory: Sequence[int]) -> bool:
    """Whether a tensor at the start of an array has its rows where the array has."""
    count = math.prod(shape)
    if count == 0 or len(memory) == 1:
        return count <= math.prod(memory)
    if len(shape) != len(memory):
        return [n for n in shape if n != 1] == [n for n in memory if n != 1]
    # The axes that lie within a row of the tensor must be whole.
    return all(
        extent == room or (extent < room and math.prod(shape[:axis]) == 1)
        for axis, (extent, room) in enumerate(zip(shape, memory, strict=True))
    )


def check_shape(name: str, shape: Sequence[int], memory: NDArray[Any]) -> None:
    if shape != memory.shape and not is_start_of(shape, memory.shape):
        raise InvalidArgument(
            f"output {name!r} has shape {list(shape)}, "
            f"but is bound to memory of shape {list(memory.shape)}"
        )


class Capsule(NamedTuple):
    """Offers a DLPack capsule in the way that NumPy takes one."""

    capsule: object

    def __dlpack__(self, **options: Any) -> Any:
        return self.capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0


class OrtValue:
    """Holds an array, and shares its memory."""

    def __init__(self, value: Any) -> None:
        self._value = share(value)

    @classmethod
    def ortvalue_from_numpy(
        cls,
        numpy_obj: NDArray[Any],
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> "OrtValue":
        check_device(device_type)
        return cls(make_plain(numpy_obj))

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(
        cls, data: NDArray[Any], /, onnx_element_type: int
    ) -> "OrtValue":
        """Reads the array's bits as that type, which must be as wide."""
        if element_bits(onnx_element_type) != 8 * data.itemsize:
            name = element_name(onnx_element_type)
            raise InvalidArgument(f"{data.dtype} is not as wide as {name}")
        return cls(make_plain(data).view(get_dtype(onnx_element_type)))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
        memory_info: object = None,
    ) -> "OrtValue":
        check_device(device_type)
        return cls(np.empty(shape, to_dtype(element_type)))

    @classmethod
    def from_dlpack(cls, data: Any, /) -> "OrtValue":
        source = data if hasattr(data, "__dlpack__") else Capsule(data)
        return cls(make_plain(np.from_dlpack(source)))

    def to_dlpack(self) -> Any:
        return self.__dlpack__()

    def numpy(self) -> Any:
        return share(self._value)

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]:
        if not self.is_tensor():
            raise InvalidArgument("the OrtValue is not a tensor")
        if copy is None:
            return np.asarray(self.numpy(), dtype)
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        return self.__array__().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.__array__().__dlpack_device__()

    def shape(self) -> list[int]:
        return list(self._value.shape)

    def element_type(self) -> int:
        return get_element_type(self._value.dtype)

    def data_type(self) -> str:
        return f"tensor({element_name(self.element_type())})"

    def tensor_size_in_bytes(self) -> int:
        return (self.__array__().size * element_bits(self.element_type()) + 7) // 8

    def data_ptr(self) -> int:
        return int(self._value.ctypes.data)

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return self._value is not None

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray)

    def is_sparse_tensor(self) -> bool:
        return False

    as_sparse_tensor = ort_value_from_sparse_tensor = unsupported("a sparse OrtValue")

    def is_tensor_sequence(self) -> bool:
        return isinstance(self._value, list) and all(
            isinstance(item, np.ndarray) for item in self._value
        )

    def update_inplace(self, np_arr: "NDArray[Any] | OrtValue") -> None:
        """Copies as many elements as this has, of the same type, in row-major order."""
        source, target = make_plain(np_arr), self.__array__()
        if (source.dtype, source.size) != (target.dtype, target.size):
            raise InvalidArgument(
                f"the data is {source.dtype}{list(source.shape)}, "
                f"expected {target.dtype}{list(target.shape)}"
            )
        if not target.flags.writeable:
            raise InvalidArgument("the OrtValue's memory is read-only")
        target[...] = source.reshape(target.shape)

    def _renew(self, result: Any) -> "OrtValue":
        """This value with `result` in its memory if that fits, or else a new value."""
        if not (self.is_tensor() and isinstance(result, np.ndarray)):
            self._value = result
        elif self._value.shape == result.shape:
            self._value[...] = result
        else:
            return OrtValue(result)
        return self


def copy_tensors(
    src: Sequence[OrtValue], dst: Sequence[OrtValue], stream: object = None
) -> None:
    for source, target in zip(src, dst, strict=True):
        target.update_inplace(source)


class IOBinding:
    """The inputs of a call, and the memory for its outputs.

    An output's memory may be larger than it needs. `get_outputs` then gives its start.
    """

    def __init__(self, session: "InferenceSession") -> None:
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, OrtValue] = {}
        # For the outputs that have the caller's memory: all of it.
        self._memory: dict[str, Any] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        """Shares a contiguous array's memory, and copies any other array now."""
        is_array = isinstance(arr_on_cpu, np.ndarray)
        self._inputs[name] = share(make_plain(arr_on_cpu)) if is_array else arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = unwrap(ortvalue)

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
        """Without `buffer_ptr`, the next call makes an array, and later ones reuse it."""
        check_device(device_type)
        if buffer_ptr is None:
            memory = None
        elif element_type is None or shape is None:
            raise InvalidArgument("a buffer_ptr needs an element_type and a shape")
        else:
            memory = view_memory(buffer_ptr, element_type, shape)
        self.bind_ortvalue_output(name, OrtValue(memory))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = OrtValue(memory := unwrap(ortvalue))
        self._memory.pop(name, None)
        if memory is not None:
            self._memory[name] = memory

    def _get_memory(self, output: NodeArg) -> Any:
        """What to write `output` into, after the checks that need no call."""
        memory = output._check_memory(self._memory[output.name])
        extents = tuple(n for n in output._shape if isinstance(n, int))
        if len(extents) == len(output._shape):
            check_shape(output.name, extents, memory)
        return memory

    def _take_results(self, results: Mapping[str, Any]) -> None:
        """The result of an output that has the caller's memory is its shape."""
        for name, memory in self._memory.items():
            shape = results[name]
            check_shape(name, shape, memory)
            start = memory.reshape(-1)[: math.prod(shape)]
            self._outputs[name] = OrtValue(start.reshape(shape))
        for name, result in results.items():
            if name not in self._memory:
                self._outputs[name] = self._outputs[name]._renew(decode(result))

    def get_outputs(self) -> list[OrtValue]:
        return list(self._outputs.values())

    def get_outputs_as_ortvaluevector(self) -> list[OrtValue]:
        return self.get_outputs()

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [copy.deepcopy(output.numpy()) for output in self._outputs.values()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._memory.clear()

    def synchronize_inputs(self) -> None:
        """Has no effect on the CPU."""

    def synchronize_outputs(self) -> None:
        """Has no effect on the CPU."""
