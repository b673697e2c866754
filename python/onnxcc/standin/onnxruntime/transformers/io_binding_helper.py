"""The types of a session's inputs and outputs, as Optimum asks for them."""

import importlib
from typing import Any

import numpy as np

from onnxcc._native import element_name
from onnxcc._values import ELEMENT_TYPES, get_dtype

BY_NAME = {f"tensor({element_name(number)})": number for number in ELEMENT_TYPES}


class TypeHelper:
    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> type[np.generic]:
        if ort_type not in BY_NAME:
            raise ValueError(f"{ort_type} is no type of a tensor")
        return get_dtype(BY_NAME[ort_type]).type

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        name = np.dtype(TypeHelper.ort_type_to_numpy_type(ort_type)).name
        return getattr(importlib.import_module("torch"), name)
