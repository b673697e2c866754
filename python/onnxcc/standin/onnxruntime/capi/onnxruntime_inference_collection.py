"""Where ONNX Runtime defines its session."""

from onnxcc import *  # noqa: F403
from onnxcc import InferenceSession

Session = InferenceSession
