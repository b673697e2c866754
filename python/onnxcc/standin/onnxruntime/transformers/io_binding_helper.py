"""The types of a session's inputs and outputs, as Optimum asks for them."""

import importlib
import itertools
from typing import Any

import numpy as np

from onnxcc._native import element_bits, element_name
from onnxcc._values import get_dtype


class TypeHelper:
    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> type[np.generic]:
        for element_type in itertools.takewhile(element_bits, itertools.count(1)):
            if ort_type == f"tensor({element_name(element_type)})":
                return get_dtype(element_type).type
        raise ValueError(f"{ort_type} is no type of a tensor")

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        name = np.dtype(TypeHelper.ort_type_to_numpy_type(ort_type)).name
        return getattr(importlib.import_module("torch"), name)
