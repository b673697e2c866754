# RUN: %python %s

import numpy as np

from harness.check import Options, check
from harness.graphs import Graph

graph = Graph()
x = graph.input([1, 2, "h", 8])
sizes = graph.constant([1, 2, 11, 5])
for mode in ("nearest", "linear", "cubic"):
    for transform in ("half_pixel", "align_corners", "asymmetric"):
        attributes = {"mode": mode, "coordinate_transformation_mode": transform}
        y = graph.node("Resize", x, "", "", sizes, **attributes)
        graph.output(y, f"{mode} {transform}")
graph.output(graph.node("Resize", x, "", "", sizes, mode="cubic", exclude_outside=1))
y = graph.node(
    "Resize", x, "", "", sizes, mode="linear", antialias=1, exclude_outside=1
)
graph.output(y, "antialias")

scales = graph.input([4])
for given in (scales, graph.constant([1, 1, 1.7, 0.5], "float32")):
    graph.output(graph.node("Resize", x, "", given, mode="linear"), "scales")
roi = graph.constant([0, 0, 0.2, -0.1, 1, 1, 1.3, 0.6], "float32")
crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "mode": "linear"}
y = graph.node("Resize", x, roi, "", sizes, extrapolation_value=9.0, **crop)
graph.output(y, "crop")
feeds = {scales: np.float32([1, 1, 0.6, 2.3])}
check(graph.model(), Options(dims=[{"h": 4}, {"h": 23}], feeds=feeds))
