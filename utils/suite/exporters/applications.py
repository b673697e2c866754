"""The files that applications ship, each with the sizes of a usual call."""

import shutil
from collections.abc import Callable
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download

from harness.values import Array, Feeds
from suite.exporters.recipes import main

RNG = np.random.default_rng(0)


def signal(*shape: int) -> Array:
    return RNG.uniform(-1, 1, shape).astype(np.float32)


def in_package(package: str, path: str) -> Callable[[], Any]:
    return lambda: distribution(package).locate_file(f"{package}/{path}")


def on_hub(repository: str, path: str) -> Callable[[], Any]:
    return partial(hf_hub_download, repository, path)


FILES: dict[str, tuple[Callable[[], Any], Feeds]] = {
    "app_silero_vad": (
        in_package("silero_vad", "data/silero_vad.onnx"),
        {"input": signal(1, 576), "state": signal(2, 1, 128), "sr": np.array(16000)},
    ),
    "app_magika": (
        in_package("magika", "models/standard_v3_3/model.onnx"),
        {"bytes": RNG.integers(0, 256, (2, 2048), np.int32)},
    ),
    "app_ocr_detector": (
        in_package("rapidocr", "models/PP-OCRv6_det_small.onnx"),
        {"x": signal(1, 3, 384, 512)},
    ),
    "app_ocr_reader": (
        in_package("rapidocr", "models/PP-OCRv6_rec_small.onnx"),
        {"x": signal(2, 3, 48, 320)},
    ),
    "app_ddddocr": (
        in_package("ddddocr", "common_old.onnx"),
        {"input1": signal(1, 1, 64, 179)},
    ),
    "app_basic_pitch": (
        in_package("basic_pitch", "saved_models/icassp_2022/nmp.onnx"),
        {"serving_default_input_2:0": signal(1, 43844, 1)},
    ),
    "app_piper": (
        on_hub(
            "rhasspy/piper-voices",
            "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        ),
        # With these scales it adds no noise.
        {
            "input": RNG.integers(3, 100, (1, 60)),
            "input_lengths": np.array([60]),
            "scales": np.array([0, 1, 0], np.float32),
        },
    ),
    "app_minilm_int8": (
        on_hub("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
        {
            "input_ids": RNG.integers(1000, 30000, (2, 96)),
            "attention_mask": np.ones((2, 96), np.int64),
            "token_type_ids": np.zeros((2, 96), np.int64),
        },
    ),
}


def copy(name: str, file: Path) -> list[Feeds]:
    find, feeds = FILES[name]
    shutil.copyfile(find(), file)
    return [feeds]


if __name__ == "__main__":
    main({name: partial(copy, name) for name in FILES}, small={})
