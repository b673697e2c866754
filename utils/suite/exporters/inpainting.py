"""An inpainting network in the style of MI-GAN, with its pre- and postprocessing."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional


class Blur(nn.Module):
    """A binomial filter. "valid" padding is exported as `auto_pad`."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        taps = torch.tensor([1.0, 2.0, 1.0]) / 4
        self.register_buffer("kernel", taps.outer(taps).repeat(channels, 1, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = functional.pad(x, (1, 1, 1, 1), mode="reflect")
        return functional.conv2d(
            x, self.kernel, padding="valid", groups=len(self.kernel)
        )


class Separable(nn.Sequential):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__(
            nn.Conv2d(inputs, inputs, 3, stride, 1, groups=inputs),
            nn.LeakyReLU(0.2),
            nn.Conv2d(inputs, outputs, 1, bias=False),
            nn.LeakyReLU(0.2),
            nn.Hardtanh(-256, 256),
        )
        for layer in (self[0], self[2]):
            nn.init.kaiming_normal_(layer.weight, 0.2)


class Generator(nn.Module):
    """A U-Net that halves the resolution between each two of `widths`."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        steps = list(itertools.pairwise(widths))
        self.stem = nn.Conv2d(4, widths[0], 1)
        self.down = nn.ModuleList(
            nn.Sequential(Blur(fine), Separable(fine, coarse, 2))
            for fine, coarse in steps
        )
        self.up = nn.ModuleList(
            nn.Sequential(
                Separable(coarse, fine), nn.Upsample(scale_factor=2), Blur(fine)
            )
            for fine, coarse in reversed(steps)
        )
        self.head = nn.Conv2d(widths[0], 3, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        skipped = []
        for layer in self.down:
            skipped.append(x)
            x = layer(x)
        for layer in self.up:
            x = layer(x) + skipped.pop()
        return self.head(x)


class Inpainter(nn.Module):
    """Fills a uint8 image of any size where its uint8 mask is 0."""

    def __init__(self, side: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.side = side
        self.generator = Generator(widths)
        self.blur = Blur(1)

    def forward(self, image: Tensor, mask: Tensor) -> Tensor:
        hole = torch.tensor(255, dtype=torch.uint8) - mask
        is_hole = hole > torch.tensor(200, dtype=torch.uint8)
        sign = torch.tensor(1, dtype=torch.int8) - is_hole.to(torch.int8) * 2
        known = (sign.float() + 1) / 2
        pixels = image.float() / 127.5 - 1

        x = torch.cat([known - 0.5, pixels * known], 1)
        x = functional.interpolate(x, self.side, mode="bilinear")
        x = functional.interpolate(self.generator(x), image.shape[2:], mode="bilinear")
        weight = self.blur(functional.max_pool2d(1 - known, 3, 1, 1))
        blended = x * weight + pixels * (1 - weight)
        return ((blended + 1) * 127.5).clamp(0, 255).to(torch.uint8)
