"""Damages the MLIR of a stage. Both tools must then refuse it or take it."""

import random
import re
from functools import cache
from pathlib import Path

from devtool.common import ROOT
from fuzz.graphs import make_graph
from fuzz.mutations import COMPILE_SECONDS, ODD_NUMBERS, call

UPSTREAM = ROOT / "test/Transforms/Normalize/Inputs/upstream.mlir"
# From the linalg stage to the LLVM dialect.
PASSES = [
    "normalize-linalg",
    "choose-layout",
    "fold-constants",
    "expand-weights",
    "widen-bytes",
    "fuse-elementwise",
    "sink-reshapes",
    "form-kernels",
    "schedule",
    "form-chains",
    "pack-weights",
    "hoist-sizes",
    "bufferize",
    "add-profile",
    "generate-kernels",
    "plan-memory",
    "llvm-stage",
]
OTHER_PASSES = [
    "legalize",
    "lower-to-linalg",
    "lower-to-upstream",
    "explain-kernels",
    "approximate-math",
    "outline-parallel-loops",
    "lower-runtime-calls",
    "lower-to-llvm",
]
# A word gives way to another of its kind from the same text.
WORDS = [
    r"%\w+",
    r"\bd\d\b",
    r"#map\d*",
    r'"(?:parallel|reduction)"',
    r"\b(?:arith|math)\.\w+",
    r"\b(?:runtime|kernel|tensor|linalg)\.\w+",
    r"@[\w.]+",
]
TYPES = ["i1", "i4", "i8", "i32", "i64", "index", "f16", "f32", "f64", "complex<f32>"]
STAGES = ["onnx", "linalg", "schedule", "buffers", "affine", "tasks", "calls", "llvm"]
SEEDS_PER_SAMPLE, MAX_BYTES = 8, 1 << 19


def damage(text: str, rng: random.Random) -> str:
    def replace(pattern: str, choices: list[str], everywhere: bool = False) -> str:
        found = list(re.finditer(pattern, text))
        if not found:
            return text
        old, new = rng.choice(found), rng.choice(choices or [m[0] for m in found])
        if everywhere:
            return re.sub(pattern, lambda m: new if m[0] == old[0] else m[0], text)
        return text[: old.start()] + new + text[old.end() :]

    numbers = [str(number) for number in ODD_NUMBERS]
    kind = rng.randrange(10)
    if kind < 3:
        return replace(rng.choice(WORDS), [])
    if kind < 5:
        return replace(r"(?<=[ \[(<])-?\d+\b", numbers)
    if kind == 5:
        return replace(r"(?<=[<x])\d+(?=x)", [*numbers[5:], "?"], everywhere=True)
    if kind == 6:
        return replace(r"(?:[if]\d+|index)\b", TYPES, everywhere=True)
    if kind == 7:
        stated = [f'onnxcc.stage = "{stage}"' for stage in STAGES]
        return replace(r'onnxcc.stage = "\w+"', [*stated, *["unstated"] * 8])
    lines = text.splitlines(keepends=True)
    line = lines.pop(rng.randrange(len(lines)))
    if kind == 8:
        lines.insert(rng.randrange(len(lines) + 1), line)
    return "".join(lines)


@cache
def make_sample(number: int, work: Path) -> str:
    """The IR of a valid model after some passes, or nothing if it is unfit."""
    rng = random.Random(number)
    source, printed = work / "sample.onnx", work / "sample.mlir"
    if rng.random() < 0.2:
        return UPSTREAM.read_text().replace("@forward", "@main")
    source.write_bytes(make_graph(number)[0].SerializeToString())
    passes = [f"--{name}" for name in PASSES[: rng.randrange(len(PASSES) + 1)]]
    steps: list[tuple[str, list[str | Path]]] = [
        ("onnx-translate", [source, "--emit=linalg"]),
        ("onnx-opt", [printed, *passes]),
    ]
    for tool, arguments in steps:
        if call(tool, [*arguments, "-o", work / "next.mlir"], COMPILE_SECONDS, 8)[0]:
            return ""
        (work / "next.mlir").replace(printed)
    # Compiling more would take so long that it looks like a hang.
    return printed.read_text() if printed.stat().st_size < MAX_BYTES else ""


def check_stage(seed: int, work: Path) -> str | None:
    """What is wrong, if anything. The text is left in `work`."""
    rng, model = random.Random(seed), work / "model.mlir"
    sample = make_sample(seed // SEEDS_PER_SAMPLE, work)
    if not sample:
        return None
    model.write_text(damage(sample, rng))
    for tool, option in [
        ("onnx-translate", "--emit=asm"),
        ("onnx-opt", "--" + rng.choice(PASSES + OTHER_PASSES)),
    ]:
        arguments: list[str | Path] = [model, option, "-o", work / "output"]
        status, messages = call(tool, arguments, COMPILE_SECONDS, 8)
        if status not in (0, 1):
            return f"{tool} {option} ended with {status}: {messages}"
    return None
