"""ONNX Runtime's InferenceSession."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from onnxcc._binding import IOBinding, OrtValue, unwrap
from onnxcc._compiler import FilePath, ModelSource, make_flags, read_source
from onnxcc._environment import (
    CPU,
    OrtMemoryInfo,
    Providers,
    ignore,
    warn_of_other_providers,
)
from onnxcc._errors import (
    Cancelled,
    CompileError,
    Error,
    InvalidArgument,
    LoadError,
    RunError,
)
from onnxcc._foreign import adopt_run_options, adopt_session_options
from onnxcc._library import Library
from onnxcc._options import RunOptions, SessionOptions
from onnxcc._origin import Origin, Recipe
from onnxcc._unsupported import unsupported
from onnxcc._values import NodeArg

Result = TypeVar("Result")
Callback = Callable[[list[Any], Any, str], object]


def get_rank(value: Any) -> int:
    try:
        return np.ndim(unwrap(value))
    except (TypeError, ValueError):
        return 0


def call_later(call: Callable[[], list[Any]], callback: Callback, data: object) -> None:
    def work() -> None:
        try:
            outputs, message = call(), ""
        except Exception as error:
            outputs, message = [], str(error)
        callback(outputs, data, message)

    threading.Thread(target=work).start()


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
    keyword arguments are those of `compile`; others are ignored.
    """

    served_by = "onnxcc"
    _model_path: str | None = None
    _model_bytes: bytes | None = None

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
        **others: object,
    ) -> None:
        warn_of_other_providers(providers)
        options = adopt_session_options(sess_options)
        every = make_flags(
            shapes=shapes,
            dims=dims,
            cpu=cpu,
            outputs_at=outputs_at,
            op_libraries=op_libraries,
            flags=flags,
        )
        source = read_source(path_or_bytes)
        origin = Origin(source, options, every)
        self._open(origin, origin.load(stop=options._cancels_loading), options)
        origin.native.save_copy(self._library.native)
        # Packages read these of ONNX Runtime's sessions.
        self._model_path = str(source) if isinstance(source, Path) else None
        self._model_bytes = source if isinstance(source, bytes) else None

    def _open(self, origin: Origin, library: Library, options: SessionOptions) -> None:
        self._origin, self._library, self._options = origin, library, options
        self._recipe = None if origin.native.is_compiled else origin.recipe
        self._forms: dict[tuple[str, ...], Library] = {}

    def __getstate__(self) -> dict[str, Any]:
        native, recipe = self._library.native, self._recipe
        companions = native.read_files()
        # Bytes would double the size, so they go along only if calls will need them.
        is_open = native.initializers() or any(
            native.is_shapeless(value.name) for value in self._library.inputs
        )
        has_file = recipe and isinstance(recipe.model, Path)
        return {
            "recipe": tuple(recipe) if recipe and (is_open or has_file) else None,
            "code": companions.pop(""),
            "companions": companions,
            "options": replace(self._options, _initializers={}, _files={}),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        applied = replace(state["options"], _dims={}, _denotations={})
        origin = Origin(state["code"], applied, (), state["companions"])
        self._open(origin, origin.load(), state["options"])
        if recipe := state.get("recipe"):
            self._recipe = Recipe(*recipe)

    def _load_form(self, flags: Sequence[str], options: RunOptions | None) -> Library:
        origin = self._origin
        if self._recipe and origin.native.is_compiled:
            origin = self._recipe.follow()
        return origin.load(flags, options._terminate if options else None)

    def _retry(
        self,
        error: Error,
        feed: Mapping[str, Any],
        options: RunOptions | None,
        call: Callable[[Library], Result],
    ) -> Result:
        """Makes a call that has failed again, with a library that is compiled for it."""
        ranks = {str(name): get_rank(value) for name, value in feed.items()}
        flags: list[str] = []
        while self._recipe and not isinstance(error, Cancelled):
            flags = self._library.native.choose_next_form(ranks, str(error), flags)
            if not flags:
                break
            try:
                if (key := tuple(flags)) not in self._forms:
                    self._forms[key] = self._load_form(flags, options)
            except (CompileError, LoadError) as cause:
                raise type(error)(f"{error}\n{cause}") from None
            try:
                return call(self._forms[key])
            except (InvalidArgument, RunError) as other:
                error = other
        raise error

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """Returns the named outputs, or all if there are no names."""
        options = run_options and adopt_run_options(run_options)
        try:
            return self._library.run(output_names, input_feed, options)
        except (InvalidArgument, RunError) as error:
            return self._retry(
                error,
                input_feed,
                options,
                lambda form: form.run(output_names, input_feed, options),
            )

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
        callback: Callback,
        user_data: object,
        run_options: RunOptions | None = None,
    ) -> None:
        """Calls `callback(outputs, user_data, error message)` on another thread."""
        feed = dict(input_feed)
        call_later(
            lambda: self.run(output_names, feed, run_options), callback, user_data
        )

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        """Writes the outputs that are bound to memory into it, with no copy."""
        options = run_options and adopt_run_options(run_options)
        try:
            self._library.run_bound(iobinding, options)
        except (InvalidArgument, RunError) as error:
            self._retry(
                error,
                iobinding._inputs,
                options,
                lambda form: form.run_bound(iobinding, options),
            )

    def release_memory(self) -> None:
        """Frees the memory that is kept for the next calls."""
        for library in self._library, *self._forms.values():
            library.native.release_memory()

    def get_held_memory(self) -> int:
        """The bytes that `release_memory` would free."""
        libraries = self._library, *self._forms.values()
        return sum(library.native.held_memory() for library in libraries)

    def get_inputs(self) -> list[NodeArg]:
        return [
            replace(v, _shape=()) if self._library.native.is_shapeless(v.name) else v
            for v in self._library.inputs
        ]

    def get_outputs(self) -> list[NodeArg]:
        return list(self._library.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """A call that gives any of them compiles that form of the model, once."""
        return [NodeArg._read(info) for info in self._library.native.initializers()]

    def get_modelmeta(self) -> ModelMetadata:
        facts, prefix = self._library.native.properties(), "metadata "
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

    def end_profiling(self) -> str:
        """Writes the trace that `enable_profiling` asks for, and gives its name."""
        return self._origin.native.finish_profile()

    def get_profiling_start_time_ns(self) -> int:
        return self._origin.native.profile_start

    def get_input_memory_infos(self) -> list[OrtMemoryInfo]:
        return [OrtMemoryInfo() for _ in self._library.inputs]

    def get_output_memory_infos(self) -> list[OrtMemoryInfo]:
        return [OrtMemoryInfo() for _ in self._library.outputs]

    def get_input_epdevices(self) -> list[None]:
        return [None for _ in self._library.inputs]

    def get_tuning_results(self) -> list[object]:
        return []

    create_ortvalue_from_shape_and_type = OrtValue.ortvalue_from_shape_and_type
    disable_fallback = enable_fallback = release_captured_graph = ignore
    set_ep_dynamic_options = set_tuning_results = ignore
    run_with_ortvaluevector = unsupported("run_with_ortvaluevector")
    get_provider_graph_assignment_info = unsupported(
        "get_provider_graph_assignment_info"
    )
