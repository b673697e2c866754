"""usage: python generate.py model.onnx "A question"

Answers with the SmolLM2 that llama_to_onnx.py wrote, or a quantized copy of it.
Needs `pip install tokenizers`.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

import onnxcc


def generate(session: Any, prompt: list[int], count: int) -> Iterator[int]:
    """The most likely next token, `count` times."""
    binding = session.io_binding()
    binding.bind_output("logits")
    for past, present in zip(
        session.get_inputs()[2:], session.get_outputs()[1:], strict=True
    ):
        # One buffer is both input and output, so each call only adds its tokens.
        batch, heads, _, width = past.shape
        cache = np.zeros((batch, heads, len(prompt) + count, width), np.float32)
        value = onnxcc.OrtValue.ortvalue_from_numpy(cache)
        binding.bind_ortvalue_input(past.name, value)
        binding.bind_ortvalue_output(present.name, value)

    tokens = prompt
    for total in range(len(prompt), len(prompt) + count):
        binding.bind_cpu_input("input_ids", np.array([tokens], np.int64))
        binding.bind_cpu_input("total", np.array([total], np.int32))
        session.run_with_iobinding(binding)
        tokens = [int(binding.get_outputs()[0].numpy().argmax())]
        yield tokens[0]


def main(model: str, question: str) -> None:
    from tokenizers import Tokenizer, decoders

    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    chat = f"<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n"
    stream = decoders.DecodeStream()
    for token in generate(
        onnxcc.InferenceSession(model), tokenizer.encode(chat).ids, 200
    ):
        if token == tokenizer.token_to_id("<|im_end|>"):
            break
        print(stream.step(tokenizer, token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main(*sys.argv[1:])
