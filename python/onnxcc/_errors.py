"""The exceptions. Each carries the compiler's or the library's diagnostic."""


class Error(RuntimeError):
    """The base of them all."""


class CompileError(Error):
    """The model or an option was refused."""


class LoadError(Error):
    """A library cannot run here: it is cut short, for another CPU, or without weights."""


class InvalidArgument(Error, ValueError):  # noqa: N818
    """An input or an option is not what the model needs."""


class RunError(Error):
    """A node cannot work on these inputs: an index is out of range, say."""


class OutOfMemory(Error, MemoryError):  # noqa: N818
    """A call needs more memory than it can get."""


class Cancelled(RunError):  # noqa: N818
    """A call's options say to terminate."""


class Unsupported(Error, NotImplementedError):  # noqa: N818
    """ONNX Runtime has this feature, and onnxcc does not."""


class FallbackWarning(UserWarning):
    """ONNX Runtime serves a session, or some of its calls, under `install`."""
