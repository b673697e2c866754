"""Decides which of us serves each call of one of ONNX Runtime's sessions."""

import threading
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from onnxcc._background import WORKER, Job
from onnxcc._binding import IOBinding, OrtValue, unwrap
from onnxcc._errors import (
    Cancelled,
    CompileError,
    Error,
    FallbackWarning,
    InvalidArgument,
    OutOfMemory,
)
from onnxcc._library import Library
from onnxcc._options import RunOptions, SessionOptions
from onnxcc._origin import Origin
from onnxcc._session import Callback, InferenceSession, call_later
from onnxcc._values import BFLOAT16, STRING, get_element_type

Result = TypeVar("Result")


def warn(model: object, cause: object, what: str = "runs") -> None:
    name = model if isinstance(model, str | Path) else "a model"
    message = f"onnxcc: ONNX Runtime {what} {name}: {cause}"
    warnings.warn(message, FallbackWarning, stacklevel=1)


def export(onnxruntime: ModuleType, value: Any) -> Any:
    """An OrtValue of theirs that shares the memory, or ours if they can make none."""
    code = get_element_type(value.dtype) if isinstance(value, np.ndarray) else STRING
    if code == STRING:
        return OrtValue(value)
    if code < BFLOAT16:
        return onnxruntime.OrtValue.ortvalue_from_numpy(value)
    if OrtValue(value).tensor_size_in_bytes() != value.nbytes:
        return OrtValue(value)
    bits = value.view(f"u{value.itemsize}")
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, code)


class NotReady(Error):  # noqa: N818
    """The form that a call needs is being compiled."""


class Session(InferenceSession):
    """Unless it `waits`, no call waits for the compiler."""

    def __init__(self, origin: Origin, library: Library, waits: bool) -> None:
        self._open(origin, library, origin.recipe.options)
        self._waits = waits
        self._awaited: dict[tuple[str, ...], Error] = {}

    def _load_form(self, flags: Sequence[str], options: RunOptions | None) -> Library:
        key, forms, awaited = tuple(flags), self._forms, self._awaited

        def finish(result: Library | Error) -> None:
            if isinstance(result, Library):
                forms[key] = result
            else:
                awaited[key] = CompileError(str(result))

        if key not in awaited:
            if self._waits:
                try:
                    return super()._load_form(flags, options)
                except CompileError as error:
                    finish(error)
            elif library := self._origin.find(flags):
                return library
            else:
                awaited[key] = NotReady()
                WORKER.submit(Job(self._origin, flags, finish))
        WORKER.resume()
        raise type(awaited[key])(*awaited[key].args)


class Dispatcher:
    """Ours serves once it is compiled. Theirs is started when it is needed."""

    def __init__(
        self, onnxruntime: ModuleType, origin: Origin, start: Callable[[], Any]
    ) -> None:
        self.onnxruntime, self.origin, self.start = onnxruntime, origin, start
        self.ours: Session | None = None
        self.theirs: Any = None
        self.lock = threading.Lock()
        self.has_warned = False

    def warn_once(self, cause: object, what: str = "runs") -> None:
        with self.lock:
            is_first, self.has_warned = not self.has_warned, True
        if is_first:
            warn(self.origin.recipe.model, cause, what)

    def compile_later(self) -> None:
        reference = weakref.ref(self)

        def finish(result: Library | Error) -> None:
            if not (self := reference()):
                return
            if isinstance(result, Error):
                self.warn_once(result)
            else:
                self.ours = Session(self.origin, result, waits=False)
                self.theirs = None

        WORKER.submit(Job(self.origin, (), finish))

    def get_theirs(self) -> Any:
        if theirs := self.theirs:
            return theirs
        with self.lock:
            if not (theirs := self.theirs):
                recipe = self.origin.recipe
                # It must not read another model than ours was compiled from.
                recipe._replace(options=SessionOptions(), flags=()).follow()
                self.theirs = theirs = self.start()
        return theirs

    def translate(self, error: Error) -> Exception:
        errors = self.onnxruntime.capi.onnxruntime_pybind11_state
        if isinstance(error, Cancelled):
            return errors.Fail("Exiting due to terminate flag being set to true.")  # type: ignore[no-any-return]
        kind = (
            errors.InvalidArgument
            if isinstance(error, InvalidArgument)
            else errors.Fail
        )
        return kind(str(error))  # type: ignore[no-any-return]

    def call(
        self, ours: Callable[[Session], Result], theirs: Callable[[Any], Result]
    ) -> Result:
        """A call that fails here is made there, for its result or its exception."""
        other = self.theirs
        if not self.ours:
            WORKER.resume()
            return theirs(other)
        try:
            return ours(self.ours)
        except (Cancelled, OutOfMemory) as error:
            raise self.translate(error) from error
        except Error as error:
            failure = error.with_traceback(None)
        try:
            other = self.get_theirs()
        except Exception:
            raise self.translate(failure) from failure
        result = theirs(other)
        if not isinstance(failure, NotReady):
            self.warn_once(failure, "makes some calls of")
        return result

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: Any = None,
    ) -> list[Any]:
        def run_ours(session: Session) -> list[Any]:
            feed = input_feed
            for value in feed.values():
                if type(value) is not np.ndarray:
                    feed = {name: unwrap(given) for name, given in feed.items()}
                    break
            return session.run(output_names, feed, run_options)

        def run_theirs(session: Any) -> Any:
            feed = {
                name: value.numpy() if isinstance(value, OrtValue) else value
                for name, value in input_feed.items()
            }
            return session.run(output_names, feed, run_options)

        return self.call(run_ours, run_theirs)

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, Any],
        run_options: Any = None,
    ) -> list[Any]:
        def run_ours(session: Session) -> list[Any]:
            feed = {name: unwrap(v) for name, v in input_dict_ort_values.items()}
            results = session.run(output_names, feed, run_options)
            return [export(self.onnxruntime, result) for result in results]

        def run_theirs(session: Any) -> Any:
            if any(isinstance(v, OrtValue) for v in input_dict_ort_values.values()):
                results = self.run(output_names, input_dict_ort_values, run_options)
                return [export(self.onnxruntime, result) for result in results]
            return session.run_with_ort_values(
                output_names, input_dict_ort_values, run_options
            )

        return self.call(run_ours, run_theirs)

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callback,
        user_data: object,
        run_options: Any = None,
    ) -> None:
        feed = dict(input_feed)
        call_later(
            lambda: self.run(output_names, feed, run_options), callback, user_data
        )

    def run_with_iobinding(self, iobinding: IOBinding, run_options: Any = None) -> None:
        def run_theirs(session: Any) -> None:
            binding = session.io_binding()
            for name, value in iobinding._inputs.items():
                if isinstance(given := export(self.onnxruntime, value), OrtValue):
                    binding.bind_cpu_input(name, value)
                else:
                    binding.bind_ortvalue_input(name, given)
            for name in iobinding._outputs:
                if (memory := iobinding._memory.get(name)) is None:
                    binding.bind_output(name)
                else:
                    binding.bind_ortvalue_output(name, export(self.onnxruntime, memory))
            session.run_with_iobinding(binding, run_options)
            results = zip(iobinding._outputs, binding.get_outputs(), strict=True)
            iobinding._take_results(
                {
                    name: tuple(v.shape()) if name in iobinding._memory else unwrap(v)
                    for name, v in results
                }
            )

        self.call(lambda s: s.run_with_iobinding(iobinding, run_options), run_theirs)
