"""Changes ONNX Runtime's classes in place, so that its sessions run our code.

Subclasses, and names that were imported before, follow. A session that has no
dispatcher is ONNX Runtime's own.
"""

import functools
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from onnxcc import _environment, _foreign
from onnxcc._binding import IOBinding
from onnxcc._compiler import read_source
from onnxcc._dispatch import Dispatcher, Session, export, warn
from onnxcc._environment import CPU, Providers, name_providers
from onnxcc._errors import Cancelled, Error, Unsupported
from onnxcc._options import MEMORY_LIMIT
from onnxcc._origin import Origin

CALLS = ("run", "run_async", "run_with_iobinding", "run_with_ort_values")
QUERIES = (
    "end_profiling",
    "get_inputs",
    "get_modelmeta",
    "get_outputs",
    "get_overridable_initializers",
    "get_profiling_start_time_ns",
    "get_provider_options",
    "get_providers",
)


class Takeover:
    def __init__(self, onnxruntime: ModuleType) -> None:
        self.onnxruntime, self.kind = onnxruntime, onnxruntime.InferenceSession
        self.waits = False
        self.initialize = self.kind.__init__
        _foreign.watch(onnxruntime)
        self.change_attributes()
        self.change_methods()
        self.change_bindings()
        set_seed = onnxruntime.set_seed

        def set_both_seeds(seed: int) -> None:
            set_seed(seed)
            _environment.set_seed(seed)

        vars(onnxruntime)["set_seed"] = set_both_seeds

    def check_providers(self, providers: Providers | None) -> None:
        # That one runs no operator of the standard.
        others = {*self.onnxruntime.get_available_providers()}
        others -= {CPU, "AzureExecutionProvider"}
        if chosen := others.intersection(name_providers(providers)):
            raise Unsupported(f"the session asks for {min(chosen)}")

    def dispatch(
        self, model: Any, given: Any, providers: Any, *rest: Any, **keywords: Any
    ) -> Dispatcher:
        self.check_providers(providers)
        options = _foreign.adopt_session_options(given)
        saved = _foreign.copy_session_options(given)
        origin = Origin(
            read_source(model), replace(options, optimized_model_filepath="")
        )
        if isinstance(origin.recipe.model, Path):
            model = str(origin.recipe.model)

        def start() -> Any:
            theirs = object.__new__(self.kind)
            self.initialize(theirs, model, saved, providers, *rest, **keywords)
            saved.optimized_model_filepath = ""
            return theirs

        # A trace and a limit hold for all calls, so there can be no hand-over.
        waits = (
            self.waits or options.enable_profiling or MEMORY_LIMIT in options._entries
        )
        saved.enable_profiling = False
        dispatcher = Dispatcher(self.onnxruntime, origin, start)
        if options.optimized_model_filepath:
            dispatcher.theirs = start()
        library = origin.find()
        if not library and not waits:
            try:
                dispatcher.theirs = dispatcher.theirs or start()
            except Exception:
                # We may take a model that it does not.
                waits = True
            else:
                dispatcher.compile_later()
                return dispatcher
        library = library or origin.load(stop=options._cancels_loading)
        dispatcher.ours, dispatcher.theirs = Session(origin, library, waits), None
        return dispatcher

    def open(
        self,
        session: Any,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Any = None,
        provider_options: Any = None,
        **keywords: Any,
    ) -> None:
        given = sess_options or self.onnxruntime.SessionOptions()
        arguments = path_or_bytes, given, providers, provider_options
        try:
            session._onnxcc = self.dispatch(*arguments, **keywords)
        except (Error, TypeError) as error:
            cause = error.with_traceback(None)
        else:
            is_file = isinstance(path_or_bytes, str | os.PathLike)
            session._model_path = os.fspath(path_or_bytes) if is_file else None
            session._model_bytes = None if is_file else path_or_bytes
            session._sess_options = session._sess_options_initial = given
            return
        self.initialize(session, *arguments, **keywords)
        if not isinstance(cause, Cancelled):
            warn(session._model_path, cause)

    def change_attributes(self) -> None:
        # What its methods read, which only its own constructor sets.
        private = {
            name
            for base in self.kind.__mro__
            for method in vars(base).values()
            if isinstance(method, FunctionType)
            for name in method.__code__.co_names
            if name.startswith("_") and not name.startswith("__")
        }

        def get_missing(session: Any, name: str) -> Any:
            if name in private and session._onnxcc:
                return getattr(session._onnxcc.get_theirs(), name)
            return object.__getattribute__(session, name)

        def tell_server(session: Any) -> str:
            return (
                "onnxcc" if session._onnxcc and session._onnxcc.ours else "onnxruntime"
            )

        self.kind._onnxcc = None
        self.kind.__getattr__ = get_missing
        self.kind.served_by = property(tell_server)

    def change_method(self, name: str, choose: Callable[[Dispatcher], Any]) -> None:
        original = getattr(self.kind, name)

        @functools.wraps(original)
        def method(session: Any, /, *arguments: Any, **keywords: Any) -> Any:
            if dispatcher := session._onnxcc:
                return getattr(choose(dispatcher), name)(*arguments, **keywords)
            return original(session, *arguments, **keywords)

        setattr(self.kind, name, method)

    def change_methods(self) -> None:
        def choose_server(dispatcher: Dispatcher) -> Any:
            theirs = dispatcher.theirs
            return dispatcher.ours or theirs

        for name in CALLS:
            self.change_method(name, lambda dispatcher: dispatcher)
        for name in QUERIES:
            self.change_method(name, choose_server)
        set_theirs = self.kind.set_providers

        @functools.wraps(self.initialize)
        def initialize(session: Any, /, *arguments: Any, **keywords: Any) -> None:
            self.open(session, *arguments, **keywords)

        @functools.wraps(set_theirs)
        def set_providers(
            session: Any, providers: Any = None, provider_options: Any = None
        ) -> None:
            if not session._onnxcc:
                set_theirs(session, providers, provider_options)
                return
            try:
                self.check_providers(providers)
            except Unsupported as cause:
                vars(session).update(vars(session._onnxcc.get_theirs()), _onnxcc=None)
                set_theirs(session, providers, provider_options)
                warn(session._model_path, cause)

        self.kind.__init__, self.kind.set_providers = initialize, set_providers

    def change_bindings(self) -> None:
        onnxruntime, theirs = self.onnxruntime, self.onnxruntime.IOBinding

        def get_outputs(binding: IOBinding) -> list[Any]:
            return [export(onnxruntime, v.numpy()) for v in binding._outputs.values()]

        members = {"get_outputs": get_outputs, "_iobinding": property(lambda b: b)}
        ours = type("IOBinding", (IOBinding, theirs), members)

        def choose_class(kind: type, session: Any) -> Any:
            is_ours = getattr(session, "_onnxcc", None)
            return object.__new__(ours if is_ours else kind)

        theirs.__new__ = staticmethod(choose_class)
