"""Speech synthesizers, as their publishers put them on Hugging Face."""

import shutil
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from harness.values import Feeds
from suite.exporters.recipes import main


def piper(file: Path) -> list[Feeds]:
    path = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    shutil.copyfile(hf_hub_download("rhasspy/piper-voices", path), file)
    rng = np.random.default_rng(0)
    return [
        {
            "input": rng.integers(3, 100, (1, length)),
            "input_lengths": np.array([length]),
            # The scales of the sound's noise, of durations and of their noise.
            "scales": np.array([0, 1, 0], np.float32),
        }
        for length in (41, 3)
    ]


def kokoro(file: Path) -> list[Feeds]:
    repository = "onnx-community/Kokoro-82M-v1.0-ONNX"
    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx"), file)
    rng = np.random.default_rng(0)
    return [
        {
            "input_ids": np.pad(rng.integers(43, 69, (1, length)), [(0, 0), (1, 1)]),
            "style": rng.normal(0, 0.1, (1, 256)).astype(np.float32),
            "speed": np.array([1], np.float32),
        }
        for length in (12, 3)
    ]


if __name__ == "__main__":
    main({"piper": piper, "kokoro": kokoro}, small={})
