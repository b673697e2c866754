"""Trains the demo's digit reader, and writes digits.onnx and digit.npy.

Run it with `utils/dev regenerate demo`.

The data is scikit-learn's copy of part of "Optical Recognition of Handwritten
Digits" by E. Alpaydin and C. Kaynak, from the UCI Machine Learning Repository.
digit.npy is one of its images, which training does not see.
"""

import warnings
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import Tensor, nn

HERE = Path(__file__).parent
HELD_OUT = 360
EPOCHS = 40
BATCH = 32


def network() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(128, 10),
    )


def train(model: nn.Module, images: Tensor, labels: Tensor) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimizer.step()
        schedule.step()


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    digits = load_digits()
    images = torch.tensor(digits.images / 16, dtype=torch.float32).unsqueeze(1)
    labels = torch.tensor(digits.target)

    model = network()
    train(model, images[:-HELD_OUT], labels[:-HELD_OUT])
    model.append(nn.Softmax(1)).eval()
    right = model(images[-HELD_OUT:]).argmax(1) == labels[-HELD_OUT:]
    print(f"Right on {int(right.sum())} of {HELD_OUT} held-out images")

    sample = images[-HELD_OUT:][:1]
    np.save(HERE / "digit.npy", sample.numpy())
    print(f"digit.npy is labelled {int(labels[-HELD_OUT])}")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (sample,),
            str(HERE / "digits.onnx"),
            input_names=["image"],
            output_names=["probabilities"],
            opset_version=17,
            dynamo=False,
        )


if __name__ == "__main__":
    main()
