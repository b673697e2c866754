"""Small decoders with random weights, through onnxruntime-genai's model builder."""

import re
import runpy
import sys
import tempfile
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

# onnx goes first, to load the newer libstdc++ that it needs.
import onnx

# isort: split
import numpy as np
import onnxruntime
import torch
import transformers

from harness.values import Feeds
from suite.exporters.recipes import main

BUILDER = Path(
    str(
        distribution("onnxruntime-genai").locate_file(
            "onnxruntime_genai/models/builder.py"
        )
    )
)
SIZES = {
    "vocab_size": 1024,
    "hidden_size": 128,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "head_dim": 32,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "initializer_range": 0.1,
    "bos_token_id": 1,
    "eos_token_id": 2,
    "pad_token_id": 0,
}


def lfm2() -> Any:
    """Causal convolutions, and experts that a bias helps to choose."""
    config = transformers.Lfm2MoeConfig(
        layer_types=["conv", "full_attention"],
        num_dense_layers=1,
        num_experts=8,
        num_experts_per_tok=2,
        moe_intermediate_size=64,
        **SIZES,
    )
    return transformers.Lfm2MoeForCausalLM(config)


def qwen() -> Any:
    """Linear attention, rotary embeddings of three positions, and a shared expert."""
    text = SIZES | {
        "layer_types": ["linear_attention", "full_attention"],
        "linear_key_head_dim": 32,
        "linear_value_head_dim": 32,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
        "num_experts": 8,
        "num_experts_per_tok": 2,
        "moe_intermediate_size": 64,
        "shared_expert_intermediate_size": 64,
        "rope_parameters": {
            "rope_type": "default",
            "rope_theta": 1e4,
            "partial_rotary_factor": 0.25,
            "mrope_interleaved": True,
            "mrope_section": [2, 1, 1],
        },
    }
    vision = {
        "depth": 1,
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_heads": 2,
        "out_hidden_size": 128,
    }
    config = transformers.Qwen3_5MoeConfig(text_config=text, vision_config=vision)
    return transformers.Qwen3_5MoeForConditionalGeneration(config)


def make_feeds(session: Any, known: int, length: int, results: Feeds) -> Feeds:
    """A state is empty or zero, unless the `results` of the call before have it."""
    rng = np.random.default_rng(known)
    sizes = {"batch_size": 1, "kv_cache_dim": 32}
    feeds: dict[str, Any] = {}
    for value in session.get_inputs():
        shape = [n if isinstance(n, int) else sizes.get(n, 0) for n in value.shape]
        name = re.sub("^past(_key_values)?", "present", value.name)
        feeds[value.name] = {
            "input_ids": rng.integers(3, 1024, (1, length)),
            "inputs_embeds": rng.standard_normal((1, length, 128), np.float32),
            "attention_mask": np.ones((1, known + length), np.int64),
            "position_ids": np.tile(np.arange(known, known + length), [*shape[:-1], 1]),
        }.get(value.name, results.get(name, np.zeros(shape, np.float32)))
    return feeds


def build(make: Any, precision: str, file: Path) -> list[Feeds]:
    """The inputs are a prompt, and the token after it."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        make().save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(
            "distilbert/distilgpt2"
        ).save_pretrained(folder)
        sys.argv = [
            "",
            "-i",
            folder,
            "-o",
            f"{folder}/out",
            "-c",
            f"{folder}/cache",
            "-p",
            precision,
            "-e",
            "cpu",
        ]
        # Products of 8 bits would let rounding choose among experts that nearly tie.
        sys.argv += ["--extra_options", "hf_token=false", "accuracy_level=1"]
        runpy.run_path(str(BUILDER), run_name="__main__")
        onnx.save(onnx.load(next(Path(folder, "out").glob("*.onnx"))), file)
    session = onnxruntime.InferenceSession(file)
    prompt = make_feeds(session, 0, 19, {})
    names = [value.name for value in session.get_outputs()]
    return [
        prompt,
        make_feeds(
            session, 19, 1, dict(zip(names, session.run(None, prompt), strict=True))
        ),
    ]


if __name__ == "__main__":
    sys.path.append(str(BUILDER.parent))
    main(
        {
            "lfm2_moe_genai": partial(build, lfm2, "int4"),
            "qwen_moe_genai": partial(build, qwen, "fp32"),
        },
        small={},
    )
