"""Architectures outside the main suite, which show whether its speed is general."""

from collections.abc import Callable
from functools import partial

import torch
import transformers
from torch import Tensor, nn
from torchvision import models as vision

from suite.architectures import Bert
from suite.export import Exported, Inputs, image, main, tokens


class Encoder(nn.Module):
    """A network of `transformers` that returns its last hidden state."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        if attention_mask is None:
            return self.model(x).last_hidden_state
        return self.model(x, attention_mask=attention_mask).last_hidden_state


def encoder(kind: str, **config: object) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        settings = transformers.AutoConfig.for_model(kind, **config)
        model = transformers.AutoModel.from_config(settings)
        return Encoder(model.encoder if settings.is_encoder_decoder else model)

    return build


class UNet(nn.Module):
    """Halves the resolution for each of `widths` but the first, and restores it."""

    def __init__(self, channels: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        width, *deeper = widths
        self.enter = self.block(channels, width)
        self.inner = None
        if deeper:
            self.inner = nn.Sequential(
                nn.MaxPool2d(2),
                UNet(width, tuple(deeper)),
                nn.ConvTranspose2d(deeper[0], width, 2, stride=2),
            )
            self.leave = self.block(2 * width, width)

    @staticmethod
    def block(channels: int, width: int) -> nn.Module:
        layers = []
        for before in (channels, width):
            layers += [nn.Conv2d(before, width, 3, padding=1), nn.BatchNorm2d(width)]
            layers.append(nn.ReLU())
        return nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        x = self.enter(x)
        return self.leave(torch.cat([x, self.inner(x)], 1)) if self.inner else x


def unet() -> nn.Module:
    return nn.Sequential(UNet(3, (16, 32, 64, 128)), nn.Conv2d(16, 2, 1))


def batch_of(count: int, make_inputs: Callable[[], Inputs]) -> Callable[[], Inputs]:
    def make() -> Inputs:
        rows = [make_inputs() for _ in range(count)]
        return {name: torch.cat([row[name] for row in rows]) for name in rows[0]}

    return make


RECIPES = {
    "resnet18_batch8": Exported(vision.resnet18, batch_of(8, image), 17),
    "minilm_batch8": Exported(
        partial(Bert, hidden_size=384, num_hidden_layers=6, intermediate_size=1536),
        batch_of(8, tokens),
        17,
        dynamic=True,
    ),
    "convnext_tiny": Exported(vision.convnext_tiny, image, 17),
    "densenet121": Exported(vision.densenet121, image, 17),
    "efficientnet_b0": Exported(vision.efficientnet_b0, image, 17),
    "resnext50": Exported(vision.resnext50_32x4d, image, 17),
    "shufflenet_v2": Exported(vision.shufflenet_v2_x1_0, image, 17),
    "swin_t": Exported(vision.swin_t, image, 17),
    "unet": Exported(unet, partial(image, 256), 17),
    "distilgpt2": Exported(
        encoder("gpt2", n_layer=6, use_cache=False), tokens, 14, dynamic=True
    ),
    "inception_v3": Exported(
        partial(vision.inception_v3, aux_logits=False, init_weights=False),
        partial(image, 299),
        17,
    ),
    "mobilenet_v3": Exported(vision.mobilenet_v3_large, image, 17),
    "regnet_y": Exported(vision.regnet_y_800mf, image, 17),
    "squeezenet": Exported(vision.squeezenet1_1, image, 13),
    "t5_encoder": Exported(encoder("t5", use_cache=False), tokens, 17, dynamic=True),
    "whisper_encoder": Exported(
        encoder("whisper"), lambda: {"features": torch.randn(1, 80, 3000)}, 17
    ),
}

if __name__ == "__main__":
    main(RECIPES)
