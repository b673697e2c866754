"""Runs other people's applications, unmodified, on onnxcc and on ONNX Runtime."""
