"""Runs two libraries of canonicalize.onnxtxt."""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1]).parent
x = np.array([[0.0, -0.0, np.nan, -np.inf], [1e-40, 3, -2, np.inf]], np.float32)
np.save(folder / "x.npy", x)
np.save(folder / "short.npy", x[:1])


def run(library, other):
    inputs = [f"--input=x={folder}/x.npy", f"--input=other={folder}/{other}.npy"]
    command = ["onnx-run", library, *inputs, f"--outputs={library}.out"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


outputs = []
for library in sys.argv[1:]:
    assert "has extent 1 at axis 0, expected 2" in run(library, "short").stderr
    assert run(library, "x").returncode == 0
    outputs.append([f.read_bytes() for f in sorted(Path(f"{library}.out").iterdir())])
assert len(outputs[0]) == 3
assert outputs[0] == outputs[1]
