# Any schedule that verifies changes the loops and not the results.
# REQUIRES: avx2, python-package
# RUN: %python %s
import random
import re
import tempfile
from pathlib import Path

import numpy as np
import onnx

import onnxcc
from harness import tools
from harness.beside import Cases

g = Cases(dynamic=True)
for free in [], [0]:
    x = g.random([37, 96], free=free)
    g.output(g.node("Relu", g.node("MatMul", x, g.stored([96, 75]))))
    g.output(g.node("Gemm", x, x, transB=1))
    g.output(g.node("Softmax", x))
    g.output(g.node("Transpose", x))
    scales = g.stored([50 * 3])
    g.output(
        g.node(
            "com.microsoft.MatMulNBits",
            x,
            g.stored([50, 3, 16], "u1"),
            scales,
            K=96,
            N=50,
            bits=4,
            block_size=32,
            accuracy_level=4 * len(free),
        )
    )
    g.output(
        g.node(
            "MatMulInteger", g.random([19, 70], "u1", free), g.stored([70, 41], "i1")
        )
    )
    image = g.random([2, 48, 25, 27], free=free)
    g.output(g.node("Conv", image, g.stored([56, 48, 3, 3]), pads=[1] * 4))
    g.output(g.node("Conv", image, g.stored([48, 1, 3, 3]), group=48))
q = g.random([2, 600, 16])
g.output(
    g.node("MatMul", g.node("Softmax", g.node("MatMul", q, g.random([2, 16, 600]))), q)
)

rng = random.Random(0)


def draw(name, old):
    if name == "tile":
        vectors = rng.randint(1, 4)
        return [rng.randint(1, (15 - vectors) // vectors), 8 * vectors]
    if name == "results":
        return [size if size == 1 else rng.choice([2, 4]) for size in old]
    most = {"depth": 1024, "grain": 5000, "block": 200, "tiles": 60, "assume": 999}.get(
        name, 5
    )
    if isinstance(old, list):
        return [rng.randint(1, most) for _ in old]
    return round(most ** rng.random())


def redraw(match):
    generator = match[1]
    flags = {
        "contraction": ["prefetch", "spill", "panels_first", "alternate"],
        "map": ["transpose"],
    }
    fields = [
        f"{name} = {draw(name, [*map(int, listed.split(','))] if listed else None)}"
        for name, listed in re.findall(r"(\w+) = (?:\[(.*?)\]|\d+)", match[2])
    ]
    fields += [flag for flag in flags.get(generator, []) if rng.random() < 0.5]
    return f"#kernel.schedule<{', '.join([generator, *fields])}>"


SCHEDULE = r"#kernel.schedule<(\w+)(.*?)>"
with tempfile.TemporaryDirectory() as folder:
    model, edited = Path(folder, "model.onnx"), Path(folder, "edited.mlir")
    onnx.save(g.model(), model)
    text = tools.call("onnx-translate", model, "--emit=schedule", "--cpu=x86-64-v3")
    used = {generator for generator, _ in re.findall(SCHEDULE, text)}
    assert used == {"blocks", "winograd", "contraction", "rows", "window", "map"}, used
    assert "kernel.chain" in text
    loops = set()

    def run(text):
        edited.write_text(text)
        affine = tools.call(
            "onnx-translate", edited, "--emit=affine", "--elide-weights"
        )
        assert affine not in loops
        loops.add(affine)
        library = tools.compile_model(
            edited, Path(folder, "model.so"), ["--verify-each"]
        )
        return onnxcc.InferenceSession(library.read_bytes()).run(None, g.feeds)

    expected = run(text)
    edits = [re.sub(SCHEDULE, redraw, text) for _ in range(3)]
    edits.append(re.sub(r"chain tile = \[.*?\]", "chain tile = [0, 7, 0]", text))
    edits.append(re.sub(r"<winograd.*?>", "<window>", text))
    edits.append(re.sub(r"<(winograd|window).*?>", "<plain>", text))
    for edit in edits:
        for ours, first in zip(run(edit), expected, strict=True):
            bound = 1e-5 * np.abs(first).max() if first.dtype.kind == "f" else 0
            np.testing.assert_allclose(ours, first, rtol=0, atol=bound)

    edited.write_text(re.sub(r"(<contraction, tile = \[)\d+", r"\g<1>99", text))
    try:
        tools.call("onnx-translate", edited, "--emit=affine")
    except tools.ToolError as error:
        refusal = error
    assert refusal.status == 1, refusal
    assert "impossible schedule: the tile has 99 rows" in refusal.stderr, refusal
