"""The suite's models, and where their files are."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from devtool.common import CACHE

SOURCES = ["architectures.py", "export.py", "environment.yml"]

# Of the text encoders, which one library serves: (batch, length).
TEXT_SIZES = ((1, 1), (1, 7), (2, 33), (5, 64), (1, 384))


class Model(NamedTuple):
    name: str
    # Whether `utils/dev models` and `utils/dev bench` take it when given no name.
    checked: bool = True
    timed: bool = True
    # Other input shapes to check it at.
    sizes: tuple[tuple[int, ...], ...] = ()

    @property
    def folder(self) -> Path:
        return CACHE / "models" / self.name

    @property
    def file(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def inputs(self) -> Path:
        return self.folder / "inputs.npz"

    @property
    def stamp(self) -> Path:
        """Written last, with the `recipe` that made the other files."""
        return self.folder / "stamp"

    def is_current(self) -> bool:
        files = [self.file, self.inputs, self.stamp]
        return all(map(Path.exists, files)) and self.stamp.read_text() == recipe()


MODELS = {
    model.name: model
    for model in [
        Model("resnet50"),
        Model("mobilenet_v2"),
        Model("mobilenet_v2_opset10", timed=False),
        Model("mobilenet_v2_batchnorm", timed=False),
        Model("googlenet"),
        Model("east"),
        Model("minilm", sizes=TEXT_SIZES),
        Model("minilm_published", sizes=TEXT_SIZES),
        Model("bert_base", checked=False, timed=False, sizes=TEXT_SIZES),
        Model("vit_b16", checked=False, timed=False),
        Model("lstm", checked=False, timed=False),
        Model("mlp", checked=False, timed=False),
    ]
}


def recipe() -> str:
    """A digest of everything that decides the exported files."""
    sources = (Path(__file__).with_name(name).read_bytes() for name in SOURCES)
    return hashlib.sha256(b"".join(sources)).hexdigest()
