"""Compiles, runs, checks and times models through the built tools."""

# Whichever loads first picks the C++ library for the process, and onnx needs
# the toolchain's, where onnxruntime would take the system's older one.
import onnx  # noqa: F401
