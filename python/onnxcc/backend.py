"""The interface of `onnx.backend`, as `onnx.backend.test` takes it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, ValueInfoProto, defs, helper, numpy_helper
from onnx.backend import base

from onnxcc._compiler import ModelSource
from onnxcc._errors import InvalidArgument
from onnxcc._session import InferenceSession


class BackendRep(base.BackendRep):
    def __init__(self, session: InferenceSession) -> None:
        self.session = session

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` is a dictionary, a list in the graph's order, or one array."""
        if not isinstance(inputs, Mapping):
            names = [value.name for value in self.session.get_inputs()]
            given = inputs if isinstance(inputs, list | tuple) else [inputs]
            if len(given) != len(names):
                raise InvalidArgument(f"{len(given)} inputs were given for {names}")
            inputs = dict(zip(names, given, strict=True))
        return tuple(self.session.run(None, inputs))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0].upper() == "CPU"

    @classmethod
    def prepare(
        cls, model: ModelSource, device: str = "CPU", **kwargs: Any
    ) -> BackendRep:
        if not cls.supports_device(device):
            raise InvalidArgument(f"the device is {device!r}, expected 'CPU'")
        return BackendRep(InferenceSession(model))

    @classmethod
    def run_model(
        cls, model: ModelProto, inputs: Any, device: str = "CPU", **kwargs: Any
    ) -> tuple[Any, ...]:
        return cls.prepare(model, device).run(inputs)

    @classmethod
    def run_node(
        cls,
        node: NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[Any] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        if not isinstance(inputs, Mapping):
            inputs = dict(zip(filter(None, node.input), inputs, strict=True))
        # As constants, axes and shapes settle the ranks of the results.
        constants = [
            numpy_helper.from_array(np.asarray(v), n) for n, v in inputs.items()
        ]
        outputs = [ValueInfoProto(name=name) for name in node.output if name]
        graph = helper.make_graph([node], "node", [], outputs, constants)
        version = kwargs.get("opset_version", defs.onnx_opset_version())
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", version)]
        )
        return cls.run_model(model, [], device)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run = run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
