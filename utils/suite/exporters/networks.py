"""The PyTorch networks that both of its exporters are given."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import torch
import torchvision
import transformers
from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection.rpn import AnchorGenerator

from harness.values import Feeds
from suite.exporters.inpainting import Inpainter

Inputs = dict[str, Tensor]


@dataclass
class Network:
    module: nn.Module
    # The first set is traced, so none of its dynamic extents is 0 or 1.
    inputs: list[Inputs]
    # By input, the names of its dynamic axes.
    axes: Mapping[str, Mapping[int, str]] = field(default_factory=dict)

    @property
    def example(self) -> tuple[Tensor, ...]:
        return tuple(self.inputs[0].values())

    def feeds(self) -> list[Feeds]:
        return [
            {name: tensor.numpy() for name, tensor in inputs.items()}
            for inputs in self.inputs
        ]


class Call(nn.Module):
    """Takes tensors by position, and returns a tuple of them."""

    def __init__(self, model: nn.Module, run: Callable[..., Any]) -> None:
        super().__init__()
        self.model = model
        self.run = run

    def forward(self, *inputs: Tensor) -> Any:
        return self.run(self.model, *inputs)


def new_zeros(small: bool) -> Network:
    module = Call(nn.Identity(), lambda _, x: x.new_zeros((2, 3)))
    return Network(module, [{"x": torch.empty(0)}])


def owl_vit(small: bool) -> Network:
    narrow = {
        "hidden_size": 16,
        "intermediate_size": 24,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    side = 24 if small else 384
    config = transformers.OwlViTConfig(
        text_config={**narrow, "vocab_size": 50} if small else {},
        vision_config={
            "image_size": side,
            **({**narrow, "patch_size": 8} if small else {}),
        },
        projection_dim=16 if small else 512,
    )

    def run(model: nn.Module, ids: Tensor, image: Tensor, mask: Tensor) -> Any:
        output = model(input_ids=ids, pixel_values=image, attention_mask=mask)
        return output.logits, output.pred_boxes

    def inputs(queries: int, length: int) -> Inputs:
        mask = torch.ones(queries, length, dtype=torch.long)
        mask[0, -2:] = 0
        return {
            "input_ids": torch.randint(1, config.text_config.vocab_size, mask.shape),
            "pixel_values": torch.randn(1, 3, side, side),
            "attention_mask": mask,
        }

    model = transformers.OwlViTForObjectDetection(config)
    # The heads start with weights so large that every box saturates.
    for head in (model.class_head, model.box_head):
        for parameter in head.parameters():
            nn.init.normal_(parameter, std=parameter.shape[-1] ** -0.5)
    text = {0: "queries", 1: "length"}
    axes = {"input_ids": text, "attention_mask": text}
    return Network(Call(model, run), [inputs(3, 7), inputs(1, 16)], axes)


def gpt2(small: bool) -> Network:
    narrow = {
        "vocab_size": 50,
        "n_positions": 40,
        "n_embd": 16,
        "n_layer": 1,
        "n_head": 2,
    }
    config = transformers.GPT2Config(**(narrow if small else {}))
    cached = [
        f"past_{kind}_{layer}"
        for layer in range(config.n_layer)
        for kind in ("key", "value")
    ]

    def run(model: nn.Module, ids: Tensor, mask: Tensor, *past: Tensor) -> Any:
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        output = model(input_ids=ids, attention_mask=mask, past_key_values=cache)
        layers = output.past_key_values.layers
        return output.logits, *(x for at in layers for x in (at.keys, at.values))

    def inputs(batch: int, length: int, past: int) -> Inputs:
        shape = (batch, config.n_head, past, config.n_embd // config.n_head)
        return {
            "input_ids": torch.randint(config.vocab_size, (batch, length)),
            "attention_mask": torch.ones(batch, past + length, dtype=torch.long),
            **{name: torch.randn(shape) for name in cached},
        }

    axes = {
        "input_ids": {0: "batch", 1: "length"},
        "attention_mask": {0: "batch", 1: "total"},
        **{name: {0: "batch", 2: "past"} for name in cached},
    }
    # Then a prompt with nothing in the cache, and one step of decoding.
    sets = [inputs(2, 3, 5), inputs(1, 9, 0), inputs(1, 1, 21)]
    return Network(Call(transformers.GPT2LMHeadModel(config), run), sets, axes)


def narrow_encoder_decoder() -> dict[str, int]:
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 24}
    return {
        f"{half}_{name}": size
        for half in ("encoder", "decoder")
        for name, size in sizes.items()
    }


def whisper(small: bool) -> Network:
    narrow = {
        **narrow_encoder_decoder(),
        "d_model": 16,
        "num_mel_bins": 6,
        "max_source_positions": 10,
        "max_target_positions": 20,
        "vocab_size": 50,
        "pad_token_id": 0,
    }
    # The defaults are Whisper-tiny's.
    config = transformers.WhisperConfig(**(narrow if small else {}))

    def run(model: nn.Module, audio: Tensor, ids: Tensor) -> Any:
        # Without a mask the model calls `diff`, which TorchScript cannot export.
        mask = torch.ones_like(ids)
        return model(
            audio, decoder_input_ids=ids, decoder_attention_mask=mask, use_cache=False
        ).logits

    def inputs(length: int) -> Inputs:
        frames = 2 * config.max_source_positions
        return {
            "input_features": torch.randn(1, config.num_mel_bins, frames),
            "decoder_input_ids": torch.randint(config.vocab_size, (1, length)),
        }

    model = Call(transformers.WhisperForConditionalGeneration(config), run)
    return Network(model, [inputs(5), inputs(1)], {"decoder_input_ids": {1: "length"}})


def detr(small: bool) -> Network:
    stages = {"embedding_size": 8, "hidden_sizes": [16], "depths": [1]}
    narrow = {**narrow_encoder_decoder(), "d_model": 16, "num_queries": 5}
    backbone = transformers.ResNetConfig(
        **(stages if small else {}), out_features=["stage1" if small else "stage4"]
    )
    config = transformers.DetrConfig(
        **(narrow if small else {}), backbone_config=backbone, num_labels=9
    )

    def run(model: nn.Module, image: Tensor, mask: Tensor) -> Any:
        output = model(pixel_values=image, pixel_mask=mask)
        return output.logits, output.pred_boxes

    def inputs(height: int, width: int) -> Inputs:
        mask = torch.ones(1, height, width, dtype=torch.long)
        mask[..., -width // 5 :] = 0
        return {"pixel_values": torch.randn(1, 3, height, width), "pixel_mask": mask}

    model = transformers.DetrForObjectDetection(config)
    # Its frozen norms do nothing, so these weights must keep the scale.
    for layer in model.model.backbone.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.normal_(layer.weight, std=layer.weight[0].numel() ** -0.5)
    axes = {
        "pixel_values": {2: "height", 3: "width"},
        "pixel_mask": {1: "height", 2: "width"},
    }
    return Network(Call(model, run), [inputs(320, 416), inputs(250, 199)], axes)


def narrow_detector() -> nn.Module:
    backbone = nn.Sequential(nn.Conv2d(3, 10, 8, 8), nn.ReLU())
    backbone.out_channels = 10
    head = detection.faster_rcnn.TwoMLPHead(10 * 7 * 7, 12)
    return detection.FasterRCNN(
        backbone,
        min_size=48,
        max_size=64,
        rpn_anchor_generator=AnchorGenerator(((16, 32),), ((1.0,),)),
        rpn_pre_nms_top_n_test=30,
        rpn_post_nms_top_n_test=12,
        box_head=head,
        box_predictor=detection.faster_rcnn.FastRCNNPredictor(12, 3),
        box_detections_per_img=8,
    )


def nms_by_class(boxes: Tensor, scores: Tensor, labels: Tensor, overlap: float) -> Any:
    """torchvision's own branches on the number of boxes, which Dynamo refuses."""
    apart = labels.to(boxes) * 10_000
    return torchvision.ops.nms(boxes + apart[:, None], scores, overlap)


def length(x: Any) -> Any:
    return x.shape[0] if isinstance(x, Tensor) else len(x)


def faster_rcnn(small: bool) -> Network:
    def run(model: nn.Module, image: Tensor) -> Any:
        with ExitStack() as stack:
            if torch.compiler.is_exporting():
                stack.enter_context(
                    patch("torchvision.ops.boxes.batched_nms", nms_by_class)
                )
                # Unlike `len`, this gives a size that the data decides.
                stack.enter_context(
                    patch("torchvision.ops.poolers.len", length, create=True)
                )
            (found,) = model([image])
        return found["boxes"], found["labels"], found["scores"]

    if small:
        return Network(Call(narrow_detector(), run), [{"image": torch.rand(3, 40, 50)}])
    model = detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None, num_classes=5, rpn_score_thresh=0.0
    )
    calibrate(model.backbone, torch.randn(4, 3, 160, 160))
    sets = [{"image": torch.rand(3, 300, 400)} for _ in range(2)]
    return Network(Call(model, run), sets)


def calibrate(model: nn.Module, batch: Tensor) -> None:
    """Gives the norms the statistics of `batch`, without which activations fade."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    model.train()(batch)


def inpainter(small: bool) -> Network:
    def inputs(height: int, width: int) -> Inputs:
        mask = torch.full((1, 1, height, width), 255, dtype=torch.uint8)
        mask[..., height // 4 : height // 2, width // 3 :] = 0
        image = torch.randint(256, (1, 3, height, width), dtype=torch.uint8)
        return {"image": image, "mask": mask}

    model = (
        Inpainter(16, (8, 12)) if small else Inpainter(256, (64, 128, 256, 512, 512))
    )
    size = {2: "height", 3: "width"}
    sets = [inputs(200, 300), inputs(257, 131)]
    return Network(model, sets, {"image": size, "mask": size})


NETWORKS = {
    build.__name__: build
    for build in (new_zeros, owl_vit, gpt2, whisper, detr, faster_rcnn, inpainter)
}


def make_network(name: str, small: bool) -> Network:
    torch.manual_seed(0)
    network = NETWORKS[name](small)
    # Biases start at 0 and scales at 1, which would hide their operators.
    for parameter in network.module.parameters():
        if parameter.min() == parameter.max():
            parameter.data += 0.05 * torch.randn_like(parameter)
    network.module.eval().requires_grad_(False)
    return network
