"""Writes NAME.onnx for each NAME.onnxtxt."""

import sys
from pathlib import Path

import onnx

for name in sys.argv[1:]:
    onnx.save(
        onnx.parser.parse_model(Path(f"{name}.onnxtxt").read_text()), f"{name}.onnx"
    )
