"""usage: python -m suite.export NAME...

Exports models of the suite, with seeded weights, into the cache folder.
"""

import shutil
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import huggingface_hub
import numpy as np
import torch
from torch import Tensor, nn
from torchvision import models as vision

from suite import catalog
from suite.architectures import Activity, Bert, Block, East, mlp

Inputs = dict[str, Tensor]

IMAGE_AXES = {0: "batch", 2: "height", 3: "width"}
TEXT_AXES = {0: "batch", 1: "length"}


def image(side: int = 224) -> Inputs:
    return {"image": torch.randn(1, 3, side, side)}


def tokens(length: int = 128, vocabulary: int = 30000) -> Inputs:
    mask = torch.ones(1, length, dtype=torch.long)
    mask[:, -length // 8 :] = 0
    return {
        "input_ids": torch.randint(1, vocabulary, (1, length)),
        "attention_mask": mask,
    }


def typed_tokens() -> Inputs:
    inputs = tokens()
    return {**inputs, "token_type_ids": torch.zeros_like(inputs["input_ids"])}


def condition(model: nn.Module, arguments: tuple[Tensor, ...]) -> nn.Module:
    """Gives untrained weights the statistics of trained ones.

    Otherwise activations fade, and the outputs do not depend on every layer.
    """
    for parameter in model.parameters():
        if not parameter.any():
            nn.init.normal_(parameter, std=0.05)
    norms = [layer for layer in model.modules() if isinstance(layer, nn.BatchNorm2d)]
    model.eval()
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    if norms:
        model(*[torch.randn(4, *argument.shape[1:]) for argument in arguments])
    return model.eval()


@dataclass
class Exported:
    """A PyTorch network, as the TorchScript-based exporter writes it."""

    build: Callable[[], nn.Module]
    make_inputs: Callable[[], Inputs]
    opset: int
    dynamic: bool = False
    # Folding constants is also what merges BatchNormalization into Conv.
    fold: bool = True

    def write(self, file: Path) -> Inputs:
        torch.backends.mha.set_fastpath_enabled(False)
        torch.manual_seed(0)
        inputs = self.make_inputs()
        arguments = tuple(inputs.values())
        axes = {name: IMAGE_AXES if name == "image" else TEXT_AXES for name in inputs}
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                condition(self.build(), arguments),
                arguments,
                str(file),
                input_names=list(inputs),
                dynamic_axes=axes if self.dynamic else None,
                opset_version=self.opset,
                do_constant_folding=self.fold,
                dynamo=False,
            )
        return inputs


@dataclass
class Published:
    """An ONNX file on Hugging Face."""

    repository: str
    path: str
    make_inputs: Callable[[], Inputs]

    def write(self, file: Path) -> Inputs:
        source = huggingface_hub.hf_hub_download(self.repository, self.path)
        shutil.copyfile(source, file)
        torch.manual_seed(0)
        return self.make_inputs()


CNNS = {
    "resnet50": Exported(vision.resnet50, image, 17),
    "mobilenet_v2": Exported(vision.mobilenet_v2, image, 11),
    "googlenet": Exported(
        partial(vision.googlenet, aux_logits=False, init_weights=True), image, 12
    ),
    "east": Exported(lambda: East(vision.mobilenet_v2()), partial(image, 640), 11),
}

RECIPES: dict[str, Exported | Published] = {
    **{name: replace(recipe, dynamic=True) for name, recipe in CNNS.items()},
    **{name + catalog.FIXED: recipe for name, recipe in CNNS.items()},
    "mobilenet_v2_opset10": Exported(vision.mobilenet_v2, image, 10),
    "mobilenet_v2_batchnorm": Exported(vision.mobilenet_v2, image, 11, fold=False),
    "minilm": Exported(
        partial(Bert, hidden_size=384, num_hidden_layers=6, intermediate_size=1536),
        tokens,
        17,
        dynamic=True,
    ),
    "minilm_published": Published(
        "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", typed_tokens
    ),
    "bert_base": Exported(Bert, tokens, 17, dynamic=True),
    "vit_b16": Exported(vision.vit_b_16, image, 17),
    "lstm": Exported(Activity, lambda: {"x": torch.randn(1, 6, 100)}, 14),
    "mlp": Exported(mlp, lambda: {"x": torch.randn(1, 64)}, 17),
    "block_torch": Exported(
        partial(Block, 768, 12), lambda: {"x": torch.randn(1, 128, 768)}, 17
    ),
}


def export(model: catalog.Model, recipe: Exported | Published) -> None:
    model.folder.mkdir(parents=True, exist_ok=True)
    model.stamp.unlink(missing_ok=True)
    # A compiler that has the old file mapped keeps reading it whole.
    unfinished = model.file.with_suffix(".part")
    inputs = recipe.write(unfinished)
    unfinished.replace(model.file)
    np.savez(model.inputs, **{name: value.numpy() for name, value in inputs.items()})
    model.stamp.write_text(catalog.recipe(model.exporter))


def main(recipes: Mapping[str, Exported | Published]) -> None:
    for name in sys.argv[1:]:
        export(catalog.MODELS[name], recipes[name])
        print(f"Wrote {catalog.MODELS[name].file}", flush=True)


if __name__ == "__main__":
    main(RECIPES)
