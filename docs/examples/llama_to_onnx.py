"""usage: python llama_to_onnx.py model.onnx [REPOSITORY]

Writes a Llama-style model of Hugging Face as ONNX, with a cache for its keys and
values. Needs `pip install onnx huggingface_hub safetensors`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def build(config: dict[str, Any], weights: dict[str, Any]) -> onnx.ModelProto:
    """Its `logits` are those of the token that follows `input_ids`."""
    heads, shared = config["num_attention_heads"], config["num_key_value_heads"]
    width = config["hidden_size"] // heads
    graph = helper.make_graph([], "llama", [], [])

    def declare(values: Any, name: str, kind: int, *shape: int | str) -> str:
        values.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def node(op: str, *inputs: Any, outputs: tuple[str, ...] = (), **attrs: Any) -> str:
        names = [x if isinstance(x, str) else constant(x) for x in inputs]
        outputs = outputs or (f"{op}_{len(graph.node)}",)
        graph.node.append(helper.make_node(op, names, outputs, outputs[0], **attrs))
        return outputs[0]

    def constant(array: Any) -> str:
        name = f"constant_{len(graph.initializer)}"
        array = array if array.dtype.kind == "i" else array.astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def linear(x: str, name: str) -> str:
        return node("MatMul", x, weights[f"{name}.weight"].T)

    def norm(x: str, name: str) -> str:
        scale, epsilon = weights[f"{name}.weight"], config["rms_norm_eps"]
        return node("RMSNormalization", x, scale, epsilon=epsilon)

    ids = declare(graph.input, "input_ids", TensorProto.INT64, 1, "length")
    # The number of tokens so far, with those of this call.
    total = declare(graph.input, "total", TensorProto.INT32, 1)
    last = node("Sub", total, np.ones(1, np.int32))
    speeds = config["rope_theta"] ** -(np.arange(0, width, 2) / width)
    angles = np.outer(np.arange(config["max_position_embeddings"]), speeds)
    tables = constant(np.cos(angles)), constant(np.sin(angles))

    declare(graph.output, "logits", TensorProto.FLOAT, 1, config["vocab_size"])
    table = weights["model.embed_tokens.weight"]
    x = node("Gather", table, ids)
    for n in range(config["num_hidden_layers"]):
        layer, shape = f"model.layers.{n}.", (1, shared, "capacity", width)
        past, present = (
            [declare(to, f"{age}.{n}.{k}", TensorProto.FLOAT, *shape) for k in "kv"]
            for to, age in [(graph.input, "past"), (graph.output, "present")]
        )
        y = norm(x, layer + "input_layernorm")
        y = node(
            "GroupQueryAttention",
            *(linear(y, f"{layer}self_attn.{part}_proj") for part in "qkv"),
            *(*past, last, total, *tables),
            outputs=(f"attention.{n}", *present),
            domain="com.microsoft",
            num_heads=heads,
            kv_num_heads=shared,
            do_rotary=1,
        )
        x = node("Add", x, linear(y, layer + "self_attn.o_proj"))
        y = norm(x, layer + "post_attention_layernorm")
        gate, up = (linear(y, f"{layer}mlp.{part}_proj") for part in ("gate", "up"))
        y = node("Mul", node("Mul", gate, node("Sigmoid", gate)), up)
        x = node("Add", x, linear(y, layer + "mlp.down_proj"))
    x = norm(node("Gather", x, np.array(-1), axis=1), "model.norm")
    node("MatMul", x, weights.get("lm_head.weight", table).T, outputs=("logits",))
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=11)


def convert(repository: str = SMOLLM) -> onnx.ModelProto:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    config = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())
    if config["model_type"] != "llama" or config.get("rope_scaling"):
        sys.exit("error: expected a Llama model without rope_scaling")
    return build(config, load_file(hf_hub_download(repository, "model.safetensors")))


if __name__ == "__main__":
    onnx.save(convert(*sys.argv[2:]), sys.argv[1])
