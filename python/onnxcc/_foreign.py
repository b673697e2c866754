"""ONNX Runtime's own options objects, as ours.

They do not tell all that they were given, so `watch` notes it as it happens.
"""

import contextlib
import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from types import ModuleType
from typing import Any

from onnxcc._errors import Unsupported
from onnxcc._options import RunOptions, SessionOptions

ATTRIBUTES = [f.name for f in fields(SessionOptions) if not f.name.startswith("_")]
# With one of these, only ONNX Runtime does what the user wants.
PROVIDER_CALLS = {
    "add_provider",
    "add_provider_for_devices",
    "set_provider_selection_policy",
    "set_provider_selection_policy_delegate",
}


@dataclass
class Twin:
    """Our options, which have had the same calls as theirs."""

    ours: Any
    calls: list[Callable[[Any], object]] = field(default_factory=list)
    # Why ours do not mean the same, if they do not.
    problem: str = ""


TWINS: "weakref.WeakKeyDictionary[Any, Twin]" = weakref.WeakKeyDictionary()


def get_twin(options: Any) -> Twin:
    twin = TWINS.get(options)
    if not twin:
        raise Unsupported(
            f"its {type(options).__name__} were not made after onnxcc.install(), "
            "and do not tell what they hold"
        )
    if twin.problem:
        raise Unsupported(twin.problem)
    return twin


def adopt_run_options(options: Any) -> RunOptions:
    ours: RunOptions = (
        options if isinstance(options, RunOptions) else get_twin(options).ours
    )
    return ours


def copy_attributes(source: Any, target: Any) -> None:
    for name in ATTRIBUTES:
        if hasattr(source, name) and hasattr(target, name):
            setattr(target, name, getattr(source, name))


def adopt_session_options(options: Any) -> SessionOptions:
    if options is None or isinstance(options, SessionOptions):
        return options or SessionOptions()
    ours: SessionOptions = get_twin(options).ours
    copy_attributes(options, ours)
    ours.graph_optimization_level = SessionOptions.graph_optimization_level
    ours.execution_mode = SessionOptions.execution_mode
    ours.execution_order = SessionOptions.execution_order
    return ours


def copy_session_options(options: Any) -> Any:
    """Theirs, as they are now."""
    fresh = type(options)()
    copy_attributes(options, fresh)
    for call in get_twin(options).calls:
        call(fresh)
    return fresh


def watch_method(kind: Any, name: str) -> None:
    original = getattr(kind, name)

    @functools.wraps(original)
    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        result = original(self, *arguments, **keywords)
        if twin := TWINS.get(self):
            twin.calls.append(lambda x: getattr(x, name)(*arguments, **keywords))
            try:
                if name in PROVIDER_CALLS or not hasattr(twin.ours, name):
                    raise Unsupported(f"its options were given {name}")
                twin.calls[-1](twin.ours)
            except (Unsupported, TypeError, ValueError) as error:
                twin.problem = str(error)
        return result

    setattr(kind, name, method)


def watch_class(kind: Any, ours: Callable[[], object]) -> None:
    initialize = kind.__init__

    def __init__(self: Any) -> None:  # noqa: N807
        initialize(self)
        TWINS[self] = Twin(ours())

    kind.__init__ = __init__
    for name, member in list(vars(kind).items()):
        if callable(member) and not name.startswith(("_", "get_", "has_")):
            watch_method(kind, name)


def watch(onnxruntime: ModuleType) -> None:
    watch_class(onnxruntime.SessionOptions, SessionOptions)
    watch_class(onnxruntime.RunOptions, RunOptions)
    terminate = onnxruntime.RunOptions.terminate

    def set_terminate(self: Any, value: bool) -> None:
        terminate.fset(self, value)
        with contextlib.suppress(KeyError):
            TWINS[self].ours.terminate = value

    onnxruntime.RunOptions.terminate = terminate.setter(set_terminate)
