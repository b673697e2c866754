"""Starts the tools in the package. Apart from it, so as not to import NumPy."""

import os
import signal
import sys


def start(tool: str) -> None:
    # Python ignores these, and a tool would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    path = os.path.join(os.path.dirname(__file__), "onnxcc", "bin", tool)
    os.execv(path, [tool, *sys.argv[1:]])


def opt() -> None:
    start("onnx-opt")


def run() -> None:
    start("onnx-run")


def translate() -> None:
    start("onnx-translate")
