"""An application that knows nothing of onnxcc."""

import importlib.metadata
import sys

import numpy as np
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

if __name__ == "__main__":
    session = onnxruntime.InferenceSession(sys.argv[1], onnxruntime.SessionOptions())
    print(session.served_by, sys.argv[2:])
    print(session.run(None, {"x": np.float32([[1, 2]])})[0])
    try:
        session.run(None, {"x": np.int8([[1, 2]])})
    except InvalidArgument:
        print("refused")
    assert importlib.metadata.version("onnxruntime") == onnxruntime.__version__
    sys.exit(3)
