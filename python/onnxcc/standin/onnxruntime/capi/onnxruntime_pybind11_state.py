"""Our classes, and our exceptions under ONNX Runtime's names."""

import onnxcc
from onnxcc import *  # noqa: F403

Fail = onnxcc.Error
InvalidGraph = InvalidProtobuf = onnxcc.CompileError
ModelLoadCanceled = onnxcc.Cancelled
NoSuchFile = onnxcc.LoadError
NotImplemented = onnxcc.Unsupported
RuntimeException = onnxcc.RunError


class NeverRaisedError(onnxcc.Error):
    pass


DeviceReset = EngineError = EPFail = ModelLoaded = NeverRaisedError
ModelRequiresCompilation = NoModel = NotFound = NeverRaisedError
