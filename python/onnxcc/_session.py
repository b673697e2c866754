"""ONNX Runtime's InferenceSession."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from onnxcc import _forms, _loading
from onnxcc._binding import IOBinding, OrtValue
from onnxcc._compiler import FilePath, ModelSource, make_flags, read_source, repeat
from onnxcc._errors import CompileError, Error, InvalidArgument, LoadError, RunError
from onnxcc._library import Library
from onnxcc._options import (
    CPU,
    DATA_FOLDER,
    Providers,
    RunOptions,
    SessionOptions,
    warn_of_other_providers,
)
from onnxcc._values import OPTIONAL, NodeArg, decode, encode

NOTHING_BOUND: dict[int, Any] = {}
Result = TypeVar("Result")


def check_not_terminated(options: RunOptions | None) -> None:
    if options and options.terminate:
        raise RunError("the call was not made, as its options say to terminate")


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


class InferenceSession:
    """Runs a model, which it compiles unless the cache has it. Threads may share it.

    The model is a path, bytes or a ModelProto, or a library from `compile`. The
    keyword arguments are those of `compile`.
    """

    def __init__(
        self,
        path_or_bytes: ModelSource,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
        *,
        shapes: Mapping[str, str | Sequence[int | str | None]] | None = None,
        dims: Mapping[str, int] | None = None,
        cpu: str | Sequence[str] | None = None,
        outputs_at: str | Sequence[str] | None = None,
        op_libraries: Sequence[FilePath] = (),
        flags: Sequence[str] = (),
        disabled_optimizers: object = None,
        enable_fallback: object = None,
    ) -> None:
        warn_of_other_providers(providers)
        options = sess_options or SessionOptions()
        settings = options._get_settings()
        model = read_source(path_or_bytes)
        every = make_flags(
            shapes=shapes,
            dims={**options._dims, **(dims or {})},
            cpu=cpu,
            outputs_at=outputs_at,
            op_libraries=op_libraries,
            flags=flags,
        )
        origin = None
        try:
            if not _loading.is_library(model):
                data = repeat("data-folder", options._entries.get(DATA_FOLDER))
                origin = _forms.Origin(model, [*data, *every], settings)
                library = origin.load()
            elif every:
                raise InvalidArgument(
                    f"the model is compiled, so {every[0]} is too late"
                )
            elif isinstance(model, Path):
                library = Library(model, settings)
            else:
                library = _loading.load_contents(model, {}, settings)
        except OSError as error:
            raise LoadError(f"cannot load the model: {error}") from error
        self._open(library, options, origin)

    def _open(
        self, library: Library, options: SessionOptions, origin: _forms.Origin | None
    ) -> None:
        self._origin = origin
        self._forms: dict[tuple[str, ...], InferenceSession] = {}
        self._library, self._options, self._run = library, options, library.model.run
        self._inputs = inputs = [NodeArg._read(info) for info in library.model.inputs()]
        self._outputs = [NodeArg._read(info) for info in library.model.outputs()]
        self._input_names = [value.name for value in inputs]
        self._output_numbers = {value.name: n for n, value in enumerate(self._outputs)}
        self._all_outputs = list(range(len(self._outputs)))
        self._decodes = not all(value._is_plain() for value in self._outputs)

        def encode_input(index: int, value: Any) -> Any:
            held = value.numpy() if isinstance(value, OrtValue) else value
            return encode(held, inputs[index])

        self._encode = encode_input

    def __getstate__(self) -> dict[str, Any]:
        companions = {name: data[:] for name, data in self._library.companions.items()}
        # Bytes would double the size, so they go along only if calls will need them.
        is_open = self._library.get(_forms.SHAPELESS) or _forms.list_initializers(
            self._library
        )
        has_file = self._origin and isinstance(self._origin.model, Path)
        return {
            "origin": self._origin if is_open or has_file else None,
            "code": self._library.code[:],
            "companions": companions,
            "options": self._options,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        settings = state["options"]._get_settings()
        library = _loading.load_contents(state["code"], state["companions"], settings)
        self._open(library, state["options"], state.get("origin"))

    def _retry(
        self,
        error: Error,
        feed: Mapping[str, Any],
        call: Callable[["InferenceSession"], Result],
    ) -> Result:
        """Makes a call that has failed again, with a library that is compiled for it."""
        if not self._origin:
            raise error
        flags = _forms.choose_flags(self._library, self._inputs, feed)
        try:
            if flags:
                try:
                    return call(self._get_form(self._origin, flags))
                except RunError as other:
                    error = other
            if _forms.GENERAL in str(error):
                return call(self._get_form(self._origin, [*flags, _forms.GENERAL]))
        except CompileError as cause:
            raise type(error)(f"{error}\n{cause}") from None
        raise error

    def _get_form(
        self, origin: _forms.Origin, flags: Sequence[str]
    ) -> "InferenceSession":
        if (key := tuple(flags)) not in self._forms:
            form = object.__new__(InferenceSession)
            form._open(origin.load_again(flags), self._options, None)
            self._forms[key] = form
        return self._forms[key]

    def _order_inputs(self, feed: Mapping[str, Any]) -> list[Any]:
        if len(feed) == len(self._input_names):
            try:
                return [feed[name] for name in self._input_names]
            except KeyError:
                pass
        required = [v.name for v in self._inputs if v._kind != OPTIONAL]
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
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """Returns the named outputs, or all if there are no names."""
        check_not_terminated(run_options)
        wanted = (
            self._number_outputs(output_names) if output_names else self._all_outputs
        )
        try:
            outputs = self._run(
                self._order_inputs(input_feed), wanted, NOTHING_BOUND, self._encode
            )
        except (InvalidArgument, RunError) as error:
            return self._retry(
                error, input_feed, lambda form: form.run(output_names, input_feed)
            )
        return [decode(output) for output in outputs] if self._decodes else outputs

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return [
            *map(OrtValue, self.run(output_names, input_dict_ort_values, run_options))
        ]

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: object,
        run_options: RunOptions | None = None,
    ) -> None:
        """Calls `callback(outputs, user_data, error message)` on another thread."""

        def work(feed: Mapping[str, Any]) -> None:
            try:
                outputs, message = self.run(output_names, feed, run_options), ""
            except Error as error:
                outputs, message = [], str(error)
            callback(outputs, user_data, message)

        threading.Thread(target=work, args=[dict(input_feed)]).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        """Writes the outputs that are bound to memory into it, with no copy."""
        check_not_terminated(run_options)
        try:
            self._run_bound(iobinding)
        except (InvalidArgument, RunError) as error:
            self._retry(
                error, iobinding._inputs, lambda form: form._run_bound(iobinding)
            )

    def _run_bound(self, iobinding: IOBinding) -> None:
        inputs, names = self._order_inputs(iobinding._inputs), list(iobinding._outputs)
        wanted = self._number_outputs(names)
        bound = {
            number: iobinding._get_memory(self._outputs[number])
            for number, name in zip(wanted, names, strict=True)
            if name in iobinding._memory
        }
        results = self._run(inputs, wanted, bound, self._encode)
        iobinding._take_results(dict(zip(names, results, strict=True)))

    def get_inputs(self) -> list[NodeArg]:
        shapeless = self._library.get(_forms.SHAPELESS)
        return [
            replace(v, _shape=()) if v.name in shapeless else v for v in self._inputs
        ]

    def get_outputs(self) -> list[NodeArg]:
        return list(self._outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """A call that gives any of them compiles that form of the model, once."""
        return [
            NodeArg._parse(*entry)
            for entry in _forms.list_initializers(self._library).items()
        ]

    def get_modelmeta(self) -> ModelMetadata:
        facts, prefix = dict(self._library.properties), "metadata "
        texts = ("producer", "graph", "graph description", "domain", "description")
        producer, graph, about_graph, domain, about = (
            facts.get(key, "") for key in texts
        )
        # ONNX Runtime's value for a model that has no version.
        version = int(facts.get("model version", 2**63 - 1))
        custom = {
            k.removeprefix(prefix): v for k, v in facts.items() if k.startswith(prefix)
        }
        return ModelMetadata(
            producer, graph, about_graph, domain, about, version, custom
        )

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [CPU]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU: {}}

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
    ) -> None:
        warn_of_other_providers(providers)

    def disable_fallback(self) -> None:
        """Has no effect: there is one provider."""

    def enable_fallback(self) -> None:
        """Has no effect: there is one provider."""

    def end_profiling(self) -> str:
        """Gives no file. `onnx-run --profile` times a model's kernels."""
        return ""
