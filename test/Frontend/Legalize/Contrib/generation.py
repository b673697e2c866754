# The example decodes a small seeded model as ONNX Runtime does, token for token.
# RUN: %python %s %root/docs/examples
import runpy
import sys

import numpy as np
import onnxruntime

import onnxcc

build = runpy.run_path(f"{sys.argv[1]}/llama_to_onnx.py")["build"]
generate = runpy.run_path(f"{sys.argv[1]}/generate.py")["generate"]

config = {
    "vocab_size": 300,
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1e4,
}
shapes = {"model.embed_tokens": [300, 64], "model.norm": [64], "lm_head": [300, 64]}
for n in range(2):
    layer = {
        "input_layernorm": [64],
        "post_attention_layernorm": [64],
        "mlp.down_proj": [64, 96],
    }
    layer |= {f"mlp.{part}_proj": [96, 64] for part in ("gate", "up")}
    layer |= {
        f"self_attn.{part}_proj": [32 if part in "kv" else 64, 64] for part in "qkvo"
    }
    shapes |= {f"model.layers.{n}.{name}": shape for name, shape in layer.items()}
rng = np.random.default_rng(0)
model = build(
    config,
    {
        f"{name}.weight": rng.normal(len(shape) == 1, 0.2, shape)
        for name, shape in shapes.items()
    },
)

prompt, expected = [5, 80, 13, 7, 250], []
reference = onnxruntime.InferenceSession(model.SerializeToString())
names = [value.name for value in reference.get_inputs()]
caches = [np.zeros([1, 2, 0, 16], "float32")] * 4
for total in range(5, 55):
    inputs = [np.int64([expected[-1:] or prompt]), np.int32([total]), *caches]
    logits, *caches = reference.run(None, dict(zip(names, inputs, strict=True)))
    expected.append(logits.argmax())
assert len(set(expected)) > 20
assert list(generate(onnxcc.InferenceSession(model), prompt, 50)) == expected
