# Scales that give a fractional length, in every mode, against ONNX Runtime.
# RUN: %python %s
import itertools

from harness.check import check
from harness.graphs import Graph

TRANSFORMS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_crop_and_resize",
]
MODES = [
    {"mode": "nearest"},
    {"mode": "nearest", "nearest_mode": "round_prefer_ceil"},
    {"mode": "linear"},
    {"mode": "cubic"},
]
# They shrink and grow, leave one row, and leave the shape as it is.
SCALES = [(0.5, 1.5), (0.2, 0.7), (1.1, 1.05)]

graph = Graph()
x = graph.input([1, 1, 7, 9])
roi = graph.constant([0, 0, 0.15, -0.1, 1, 1, 0.9, 0.8], "float32")
for transform, mode, scales in itertools.product(TRANSFORMS, MODES, SCALES):
    crops = transform == "tf_crop_and_resize"
    # ONNX Runtime skips the crop if the shape stays, against the standard.
    if crops and scales == SCALES[-1]:
        continue
    y = graph.node(
        "Resize",
        x,
        roi if crops else "",
        graph.constant([1, 1, *scales], "float32"),
        coordinate_transformation_mode=transform,
        **mode,
    )
    graph.output(y, f"{transform} {mode} {scales}")
check(graph.model())
