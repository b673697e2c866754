"""The voice activity detectors of the package silero-vad."""

import shutil
from functools import partial
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnx

from harness.values import Feeds
from suite.exporters.recipes import main


def detector(name: str, file: Path) -> list[Feeds]:
    shutil.copyfile(
        str(distribution("silero-vad").locate_file(f"silero_vad/data/{name}.onnx")),
        file,
    )
    names = [value.name for value in onnx.load(file).graph.input]
    rng, sets = np.random.default_rng(0), []
    for rate, batch in (16000, 1), (16000, 3), (8000, 1), (8000, 2):
        # A call takes 36 ms. The last two files have weights for 16 kHz only, and
        # take every call as that.
        length = 36 * (rate if name == "silero_vad" else 16000) // 1000
        feeds = {
            "input": rng.normal(0, 0.1, (batch, length)).astype(np.float32),
            "state": rng.normal(0, 0.1, (2, batch, 128)).astype(np.float32),
            "sr": np.array(rate),
        }
        sets.append({name: feeds[name] for name in names})
    return sets


if __name__ == "__main__":
    files = "silero_vad", "silero_vad_16k_op15", "silero_vad_half"
    main({name: partial(detector, name) for name in files}, small={})
