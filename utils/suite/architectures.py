"""The suite's networks that torchvision does not have ready."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn


class Bert(nn.Module):
    """A BERT encoder that returns its last hidden state."""

    def __init__(self, **config: Any) -> None:
        super().__init__()
        self.model = transformers.BertModel(
            transformers.BertConfig(**config), add_pooling_layer=False
        )

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        output = self.model(input_ids=input_ids, attention_mask=attention_mask)
        return output.last_hidden_state


class East(nn.Module):
    """A text detector with three heads, on a MobileNetV2's features.

    The decoder doubles the resolution once for each of the layers `taps`, last
    first, merges that layer's output in, and narrows to the next of `widths`.
    """

    def __init__(
        self,
        mobilenet: nn.Module,
        taps: tuple[int, ...] = (3, 6, 13),
        widths: tuple[int, ...] = (128, 64, 32),
    ) -> None:
        super().__init__()
        self.features = mobilenet.features[:-1]
        self.taps = taps
        self.merge = nn.ModuleList()
        channels = self.features[-1].out_channels
        for tap, width in zip(reversed(taps), widths, strict=True):
            self.merge.append(
                nn.Sequential(
                    nn.Conv2d(channels + self.features[tap].out_channels, width, 1),
                    nn.BatchNorm2d(width),
                    nn.ReLU(),
                    nn.Conv2d(width, width, 3, padding=1),
                    nn.BatchNorm2d(width),
                    nn.ReLU(),
                )
            )
            channels = width
        self.heads = nn.ModuleList(nn.Conv2d(channels, n, 1) for n in (1, 4, 1))

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        tapped = []
        for index, layer in enumerate(self.features):
            x = layer(x)
            if index in self.taps:
                tapped.append(x)
        for merge in self.merge:
            x = nn.functional.interpolate(
                x, scale_factor=2, mode="bilinear", align_corners=True
            )
            x = merge(torch.cat([x, tapped.pop()], 1))
        return tuple(torch.sigmoid(head(x)) for head in self.heads)


class Activity(nn.Module):
    """A classifier of sensor readings: a convolution into an LSTM."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(6, 64, 5)
        self.lstm = nn.LSTM(64, 200, batch_first=True)
        self.head = nn.Linear(200, 8)

    def forward(self, x: Tensor) -> Tensor:
        steps, _ = self.lstm(self.conv(x).relu().transpose(1, 2))
        return self.head(steps[:, -1]).softmax(-1)


def mlp() -> nn.Module:
    return nn.Sequential(
        nn.Linear(64, 128), nn.Tanh(), nn.Linear(128, 128), nn.Tanh(), nn.Linear(128, 8)
    )


class Block(nn.Module):
    """A transformer's block, the same as `block` in exporters/from_jax.py."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.first, self.second = nn.LayerNorm(width), nn.LayerNorm(width)
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.merge = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        y = self.first(x)
        q, k, v = (
            project(y).reshape(*x.shape[:2], self.heads, -1).transpose(1, 2)
            for project in self.projections
        )
        y = nn.functional.scaled_dot_product_attention(q, k, v)
        x = x + self.merge(y.transpose(1, 2).reshape(x.shape))
        return x + self.mlp(self.second(x))
