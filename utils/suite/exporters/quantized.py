"""Models as ONNX Runtime's quantizer and transformer optimizer write them."""

import runpy
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

# onnx goes first, to load the newer libstdc++ that it needs.
import onnx

# isort: split
import numpy as np
import onnxruntime
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.optimizer import optimize_model
from sklearn.datasets import load_sample_images
from torch import Tensor, nn
from torchvision import transforms

from devtool.common import ROOT
from harness.values import Feeds
from suite import export
from suite.exporters.networks import Call, Network
from suite.exporters.recipes import Recipe, main

EXAMPLE = runpy.run_path(str(ROOT / "docs" / "examples" / "llama_to_onnx.py"))

# Writes a changed copy of a model, given inputs to calibrate on.
Change = Callable[[Path, Path, Sequence[Feeds]], None]


def dynamic_int8(source: Path, file: Path, sets: Sequence[Feeds]) -> None:
    quantization.quantize_dynamic(source, file)


def per_channel_qdq(source: Path, file: Path, sets: Sequence[Feeds]) -> None:
    """With unsigned activations, which ONNX Runtime runs fastest."""
    reader = SimpleNamespace(get_next=partial(next, iter(sets), None))
    quantization.quantize_static(
        source,
        file,
        reader,
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )


def four_bits(source: Path, file: Path, sets: Sequence[Feeds]) -> None:
    quantizer = MatMulNBitsQuantizer(
        onnx.load(source), block_size=32, is_symmetric=True, accuracy_level=4
    )
    quantizer.process()
    onnx.save(quantizer.model.model, file)


def normal_floats(source: Path, file: Path, sets: Sequence[Feeds]) -> None:
    quantizer = MatMulBnb4Quantizer(
        onnx.load(source), MatMulBnb4Quantizer.NF4, block_size=64
    )
    quantizer.process()
    onnx.save(quantizer.model.model, file)


def optimized_fp16(source: Path, file: Path, sets: Sequence[Feeds]) -> None:
    model = optimize_model(
        str(source), "bert", num_heads=12, hidden_size=768, opt_level=0
    )
    model.convert_float_to_float16(keep_io_types=True)
    model.save_model_to_file(str(file))


def plain_fp16(source: Path, file: Path, sets: Sequence[Feeds]) -> None:
    onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), file)


def write(network: Network, file: Path, opset: int = 17) -> list[Feeds]:
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.module.eval(),
            network.example,
            str(file),
            input_names=list(network.inputs[0]),
            dynamic_axes=network.axes,
            opset_version=opset,
            dynamo=False,
        )
    return network.feeds()


def from_suite(name: str, file: Path) -> list[Feeds]:
    """With further inputs, since one image is too few to calibrate on."""
    recipe = export.RECIPES[name]
    if isinstance(recipe, export.Exported):
        # Per-channel scales need opset 13.
        recipe.opset = 17
    sets = [recipe.write(file), *(recipe.make_inputs() for _ in range(3))]
    return Network(nn.Identity(), sets).feeds()


def trained_resnet(file: Path) -> list[Feeds]:
    model = transformers.AutoModelForImageClassification.from_pretrained(
        "microsoft/resnet-50"
    )
    prepare = transforms.Compose(
        [
            transforms.ToTensor(),
            transforms.RandomResizedCrop(224),
            transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    )
    photos = load_sample_images().images * 8
    sets = [{"image": prepare(photo.copy())[None]} for photo in photos]
    return write(Network(Call(model, lambda m, x: m(x).logits), sets), file)


def read_text(repository: str) -> Tensor:
    """Rows of 128 tokens of English: the project's licence."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    words = " ".join((ROOT / "LICENSE.TXT").read_text().split())
    return torch.tensor(tokenizer(words)["input_ids"][: 12 * 128]).reshape(-1, 1, 128)


def trained_encoder(repository: str, file: Path) -> list[Feeds]:
    model = transformers.AutoModel.from_pretrained(
        repository, attn_implementation="eager"
    )
    return write_on_text(model, "last_hidden_state", file, 17)


def trained_gpt2(file: Path) -> list[Feeds]:
    """At opset 14 each LayerNorm is spelled out, and its squares pass fp16's range."""
    model = transformers.AutoModelForCausalLM.from_pretrained(
        "distilbert/distilgpt2", attn_implementation="eager", use_cache=False
    )
    return write_on_text(model, "logits", file, 14)[:4]


def write_on_text(model: Any, output: str, file: Path, opset: int) -> list[Feeds]:
    sets = [
        {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        for ids in read_text(model.name_or_path)
    ]
    axes = {name: {0: "batch", 1: "length"} for name in sets[0]}
    module = Call(model, lambda m, ids, mask: m(ids, attention_mask=mask)[output])
    return write(Network(module, sets, axes), file, opset)


# Of the decoders' inputs: how many tokens are new, and how many in the cache.
STEPS = [(8, 0), (128, 0), (1, 128)]


def llama(file: Path) -> list[Feeds]:
    """As PyTorch exports one: with primitives, and a cache that grows by Concat."""
    config = transformers.LlamaConfig(
        vocab_size=32000,
        hidden_size=1024,
        intermediate_size=2816,
        num_hidden_layers=4,
        num_attention_heads=16,
        num_key_value_heads=4,
    )
    cached = [f"past_{n}" for n in range(2 * config.num_hidden_layers)]

    def run(model: nn.Module, ids: Tensor, mask: Tensor, *past: Tensor) -> Any:
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        output = model(input_ids=ids, attention_mask=mask, past_key_values=cache)
        layers = output.past_key_values.layers
        return output.logits, *(x for at in layers for x in (at.keys, at.values))

    sets = [
        {
            "input_ids": torch.randint(config.vocab_size, (1, length)),
            "attention_mask": torch.ones(1, past + length, dtype=torch.long),
            **{name: torch.randn(1, 4, past, 64) for name in cached},
        }
        for length, past in [(3, 5), *STEPS]
    ]
    axes = {
        "input_ids": {1: "length"},
        "attention_mask": {1: "total"},
        **{name: {2: "past"} for name in cached},
    }
    module = Call(transformers.LlamaForCausalLM(config), run)
    return write(Network(module, sets, axes), file)[1:]


def smollm(file: Path) -> list[Feeds]:
    """The example's model. Each cache has room for the call's tokens."""
    onnx.save(EXAMPLE["convert"](), file)
    session, rows = onnxruntime.InferenceSession(file), read_text(EXAMPLE["SMOLLM"])
    names = [value.name for value in session.get_inputs()]

    def prepare(ids: Any, total: int, caches: Sequence[Any]) -> Feeds:
        return dict(
            zip(names, [ids, np.array([total], np.int32), *caches], strict=True)
        )

    def prompt(ids: Any, capacity: int) -> Feeds:
        empty = np.zeros((1, 3, capacity, 64), np.float32)
        return prepare(ids, ids.size, [empty] * (len(names) - 2))

    first, *others = rows.numpy()
    logits, *caches = session.run(None, prompt(first, 129))
    return [
        prompt(first[:, :8], 8),
        prompt(first, 128),
        prepare(logits.argmax(1, keepdims=True), 129, caches),
        *(prompt(ids[:, :32], 32) for ids in others),
    ]


def changed(change: Change, recipe: Recipe, file: Path) -> Sequence[Feeds]:
    """The original stays beside it."""
    torch.manual_seed(0)
    sets = recipe(file.with_name("original.onnx"))
    change(file.with_name("original.onnx"), file, sets)
    return sets


MINILM, BERT = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"
CHANGES: dict[str, tuple[Change, Recipe]] = {
    "minilm_int8": (dynamic_int8, partial(from_suite, "minilm")),
    "minilm_bnb4": (normal_floats, partial(from_suite, "minilm_published")),
    "resnet50_qdq": (per_channel_qdq, partial(from_suite, "resnet50_fixed")),
    "mobilenet_v2_qdq": (per_channel_qdq, partial(from_suite, "mobilenet_v2_fixed")),
    "bert_fp16": (optimized_fp16, partial(from_suite, "bert_base")),
    "llama_int4": (four_bits, llama),
    "minilm_int8_trained": (dynamic_int8, partial(trained_encoder, MINILM)),
    "resnet50_qdq_trained": (per_channel_qdq, trained_resnet),
    "bert_fp16_trained": (optimized_fp16, partial(trained_encoder, BERT)),
    "distilgpt2_fp16_trained": (plain_fp16, trained_gpt2),
    "smollm_int4": (four_bits, smollm),
}

if __name__ == "__main__":
    main({name: partial(changed, *how) for name, how in CHANGES.items()}, small={})
