"""Times 4-bit SmolLM2-135M beside llama.cpp: prompts, and the token after each.

Both have blocks of 32 weights, activations that are rounded to bytes, and logits for
the last token alone. llama.cpp gets the best of its settings for attention.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

import onnxcc
from harness import table
from suite.catalog import MODELS

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
NEXT_TOKENS = 16

# Takes tokens and the number of earlier ones, and gives the last one's logits.
Decode = Callable[[list[int], int], Any]


def write_gguf(file: Path) -> None:
    """In Q4_0, without a vocabulary."""
    config = json.loads(Path(hf_hub_download(REPOSITORY, "config.json")).read_text())
    writer = gguf.GGUFWriter(file, "llama")
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_vocab_size, "vocab_size"),
    ]:
        add(config[key])
    writer.add_tokenizer_model("none")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    four_bits = gguf.GGMLQuantizationType.Q4_0
    for key, tensor in load_file(
        hf_hub_download(REPOSITORY, "model.safetensors")
    ).items():
        name, weights = names.get_name(key, [".weight"]), tensor.float().numpy()
        if "q_proj" in key or "k_proj" in key:
            # llama.cpp turns neighbours, and not the two halves of a head.
            halves = weights.reshape(-1, 2, half, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            packed = gguf.quantize(weights, four_bits)
            writer.add_tensor(name, packed, raw_dtype=four_bits)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def load_llama(model: Any, capacity: int, threads: int, flash: bool) -> Decode:
    options = llama_cpp.llama_context_default_params()
    options.n_ctx = options.n_batch = capacity
    options.n_threads = options.n_threads_batch = threads
    options.flash_attn_type = int(flash)
    context = llama_cpp.llama_init_from_model(model, options)
    words = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def decode(tokens: list[int], past: int) -> Any:
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(context), 0, past, -1)
        ids = (llama_cpp.llama_token * len(tokens))(*tokens)
        if llama_cpp.llama_decode(
            context, llama_cpp.llama_batch_get_one(ids, len(ids))
        ):
            sys.exit("error: llama.cpp cannot decode")
        return np.ctypeslib.as_array(
            llama_cpp.llama_get_logits(context), [words]
        ).copy()

    return decode


def load_onnxcc(capacity: int, threads: int) -> Decode:
    """As docs/examples/generate.py does."""
    options = onnxcc.SessionOptions(intra_op_num_threads=threads)
    session = onnxcc.InferenceSession(MODELS["smollm_int4"].file, options)
    binding = session.io_binding()
    binding.bind_output("logits")
    for past, present in zip(
        session.get_inputs()[2:], session.get_outputs()[1:], strict=True
    ):
        shape: list[Any] = [*past.shape[:2], capacity, past.shape[3]]
        cache = onnxcc.OrtValue.ortvalue_from_numpy(np.zeros(shape, np.float32))
        binding.bind_ortvalue_input(past.name, cache)
        binding.bind_ortvalue_output(present.name, cache)

    def decode(tokens: list[int], past: int) -> Any:
        binding.bind_cpu_input("input_ids", np.array([tokens], np.int64))
        binding.bind_cpu_input("total", np.array([past + len(tokens)], np.int32))
        session.run_with_iobinding(binding)
        return binding.get_outputs()[0].numpy()[0]

    return decode


def take_turn(decode: Decode, tokens: list[int]) -> tuple[float, float]:
    """The milliseconds of the prompt, and of a token after it."""
    # The last contender's threads stop spinning.
    time.sleep(0.05)
    length = len(tokens) - NEXT_TOKENS
    times = []
    for start, end in [(0, length), *((n, n + 1) for n in range(length, len(tokens)))]:
        began = time.perf_counter()
        decode(tokens[start:end], start)
        times.append(1000 * (time.perf_counter() - began))
    return times[0], statistics.median(times[1:])


def measure(model: Any, length: int, threads: int, rounds: int) -> Iterator[list[str]]:
    text = np.load(MODELS["smollm_int4"].all_inputs()[1])["input_ids"][0]
    tokens = np.resize(text, length + NEXT_TOKENS).tolist()
    contenders = [
        load_onnxcc(len(tokens), threads),
        *(load_llama(model, len(tokens), threads, flash) for flash in (False, True)),
    ]
    first = [decode(tokens[:64], 0) for decode in contenders]
    if np.corrcoef(first).min() < 0.95:
        sys.exit("error: the two are not running the same model")
    turns = [[take_turn(c, tokens) for c in contenders] for _ in range(rounds)]
    ours, *theirs = np.min(turns, axis=0)
    for case, own, other in zip(
        ["Prompt", "Next token"], ours, np.min(theirs, axis=0), strict=True
    ):
        figures = [f"{own:.1f}", f"{other:.1f}", f"{other / own:.2f}x"]
        yield [case, str(length), str(threads), *figures]


def main() -> None:
    def numbers(text: str) -> list[int]:
        return [*map(int, text.split(","))]

    parser = argparse.ArgumentParser(prog="utils/dev decoding", description=__doc__)
    parser.add_argument("--lengths", type=numbers, default=[128, 1024, 4096])
    parser.add_argument("--threads", type=numbers, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    quiet = llama_cpp.llama_log_callback(lambda *_: None)
    llama_cpp.llama_log_set(quiet, None)
    llama_cpp.llama_backend_init()
    with tempfile.TemporaryDirectory() as folder:
        write_gguf(file := Path(folder, "model.gguf"))
        model = llama_cpp.llama_model_load_from_file(
            bytes(file), llama_cpp.llama_model_default_params()
        )
        rows = [
            row
            for threads in options.threads
            for length in options.lengths
            for row in measure(model, length, threads, options.rounds)
        ]
    titles = ["Call", "Tokens", "Threads", "onnxcc (ms)", "llama.cpp (ms)", "Speed"]
    print(table.markdown(titles, rows))


if __name__ == "__main__":
    main()
