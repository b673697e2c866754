"""A compiled library that is loaded, and calls of it."""

from collections.abc import Mapping, Sequence
from typing import Any

from onnxcc import _native
from onnxcc._binding import IOBinding, unwrap
from onnxcc._errors import InvalidArgument
from onnxcc._options import RunOptions
from onnxcc._values import OPTIONAL, NodeArg, decode, encode

NOTHING_BOUND: dict[int, Any] = {}


class Library:
    def __init__(self, native: _native.Library) -> None:
        self.native, self._run = native, native.run
        self.inputs = inputs = [NodeArg._read(info) for info in native.inputs()]
        self.outputs = [NodeArg._read(info) for info in native.outputs()]
        self._input_names = [value.name for value in inputs]
        self._output_numbers = {value.name: n for n, value in enumerate(self.outputs)}
        self._all_outputs = list(range(len(self.outputs)))
        self._decodes = not all(value._is_plain() for value in self.outputs)
        self._encode = lambda index, value: encode(unwrap(value), inputs[index])

    def _order_inputs(self, feed: Mapping[str, Any]) -> list[Any]:
        if len(feed) == len(self._input_names):
            try:
                return [feed[name] for name in self._input_names]
            except KeyError:
                pass
        required = [v.name for v in self.inputs if v._kind != OPTIONAL]
        problems = [
            f"input {name!r} is missing" for name in required if name not in feed
        ]
        problems += [
            f"no input is named {name!r}"
            for name in feed
            if name not in self._input_names
        ]
        if problems:
            raise InvalidArgument(
                f"{', and '.join(problems)}; the inputs are {self._input_names}"
            )
        return [feed.get(name) for name in self._input_names]

    def _number_outputs(self, names: Sequence[str]) -> list[int]:
        try:
            return [self._output_numbers[name] for name in names]
        except KeyError as error:
            known = list(self._output_numbers)
            raise InvalidArgument(
                f"no output is named {error}; the outputs are {known}"
            ) from None

    def run(
        self,
        names: Sequence[str] | None,
        feed: Mapping[str, Any],
        options: RunOptions | None,
    ) -> list[Any]:
        wanted = self._number_outputs(names) if names else self._all_outputs
        outputs = self._run(
            self._order_inputs(feed), wanted, NOTHING_BOUND, self._encode, options
        )
        return [decode(output) for output in outputs] if self._decodes else outputs

    def run_bound(self, binding: IOBinding, options: RunOptions | None) -> None:
        inputs, names = self._order_inputs(binding._inputs), list(binding._outputs)
        wanted = self._number_outputs(names)
        bound = {
            number: binding._get_memory(self.outputs[number])
            for number, name in zip(wanted, names, strict=True)
            if name in binding._memory
        }
        results = self._run(inputs, wanted, bound, self._encode, options)
        binding._take_results(dict(zip(names, results, strict=True)))
