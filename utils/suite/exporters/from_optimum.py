"""Optimum's decoders, with the inputs of their first call."""

import shutil
import tempfile
from pathlib import Path

# onnx goes first, to load the newer libstdc++ that it needs.
import onnx

# isort: split
import numpy as np
import onnxruntime
import transformers
from huggingface_hub import hf_hub_download
from optimum.exporters.onnx import main_export

from devtool.common import ROOT
from harness.values import Feeds
from suite.exporters.recipes import main

DECODER, ENCODER = "decoder_model_merged.onnx", "encoder_model.onnx"


def start(file: Path, encoder: Path, given: Feeds, prompt: list[int]) -> list[Feeds]:
    """As Optimum calls it, with caches that are empty."""
    states = onnxruntime.InferenceSession(encoder).run(None, given)[0]
    shutil.copyfile(encoder, file.with_name("encoder.onnx"))
    np.savez(file.with_name("encoder.npz"), allow_pickle=False, **given)
    known = {
        "input_ids": np.array([prompt]),
        "encoder_hidden_states": states,
        "encoder_attention_mask": np.ones(states.shape[:2], np.int64),
        "use_cache_branch": np.array([False]),
    }
    return add_caches(file, known)


def add_caches(file: Path, known: Feeds) -> list[Feeds]:
    feeds = {}
    for value in onnx.load(file).graph.input:
        shape = [1, *(dim.dim_value for dim in value.type.tensor_type.shape.dim[1:])]
        feeds[value.name] = known.get(value.name, np.zeros(shape, np.float32))
    return [feeds]


def whisper(file: Path) -> list[Feeds]:
    decoder, encoder = (
        Path(hf_hub_download("Xenova/whisper-tiny", f"onnx/{name}"))
        for name in (DECODER, ENCODER)
    )
    shutil.copyfile(decoder, file)
    features = np.random.default_rng(0).normal(0, 0.5, (1, 80, 3000)).astype(np.float32)
    # The start, English, and transcription.
    return start(file, encoder, {"input_features": features}, [50258, 50259, 50359])


def t5(file: Path) -> list[Feeds]:
    repository = "google-t5/t5-small"
    text = (
        "translate English to German: The compiler gives the same answer, and faster."
    )
    given = transformers.AutoTokenizer.from_pretrained(repository)(
        text, return_tensors="np"
    )
    with tempfile.TemporaryDirectory() as folder:
        main_export(
            repository,
            folder,
            "text2text-generation-with-past",
            do_validation=False,
            library_name="transformers",
        )
        shutil.copyfile(Path(folder, DECODER), file)
        return start(file, Path(folder, ENCODER), dict(given), [0])


def smollm(file: Path) -> list[Feeds]:
    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    with tempfile.TemporaryDirectory() as folder:
        main_export(
            repository,
            folder,
            "text-generation-with-past",
            do_validation=False,
            library_name="transformers",
        )
        shutil.copyfile(Path(folder, "model.onnx"), file)
    words = " ".join((ROOT / "LICENSE.TXT").read_text().split())
    tokens = transformers.AutoTokenizer.from_pretrained(repository)(words)["input_ids"]
    ids = np.array([tokens[:128]])
    known = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "position_ids": np.arange(ids.size)[None],
    }
    return add_caches(file, known)


if __name__ == "__main__":
    main(
        {"whisper_merged": whisper, "t5_merged": t5, "smollm_optimum": smollm}, small={}
    )
