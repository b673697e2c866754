# Damaged ONNX ops are refused or lowered, and crash no pass. For a longer run, give
# the number of mutants and MLIR files to start from.
# RUN: %python %s 1500 %S/Inputs/stored-import.mlir %S/Inputs/stored-onnx.mlir
import random
import re
import subprocess
import sys
from pathlib import Path

from harness import tools
from harness.conformance import DATA

MODELS = """attention_3d averagepool_2d_ceil cast_FLOAT_to_INT4 convinteger_with_padding
    gathernd_example_int32 layer_normalization_2d_axis0 lstm_defaults
    nonmaxsuppression_single_box resize_upsample_scales_cubic sequence_insert_at_back
    slice_neg_steps split_equal_parts_2d top_k ai_onnx_ml_label_encoder_tensor_mapping"""
PIPELINES = ["--lower-to-linalg", "--canonicalize --cse --onnx-stage --linalg-stage"]
ELEMENTS = [
    "f16",
    "bf16",
    "f32",
    "f64",
    "f8E4M3FN",
    "f8E8M0FNU",
    "f4E2M1FN",
    "i1",
    "i2",
    "i4",
    "i7",
    "i8",
    "ui8",
    "si8",
    "i16",
    "i32",
    "ui32",
    "i64",
    "ui64",
    "index",
    "complex<f32>",
    "!onnx.string",
]
TYPES = [
    "none",
    "!onnx.unknown",
    "f32",
    "tensor<*xf32>",
    "!onnx.sequence<f32>",
    "memref<2xf32>",
    "!onnx.sequence<tensor<*xf32>>",
    "!onnx.optional<tensor<2xf32>>",
    "!onnx.map<i64,f32>",
    "!onnx.sequence<none>",
]
NUMBERS = [0, 1, 2, 3, 7, -1, -2, 65, 2**31, 2**48, 2**63 - 1, -(2**63)]
TENSOR = r"tensor<((?:[\d?]+x)*)(complex<\w+>|[^<>]+)>"


def mutate(text, names, rng):
    def pick(pattern):
        return rng.choice(list(re.finditer(pattern, text)) or [re.match("", text)])

    def put(match, new):
        return text[: match.start()] + new + text[match.end() :] if match[0] else text

    tensor = pick(TENSOR)
    if not tensor[0]:
        return text
    shape, element = tensor.groups()
    extents = re.findall(r"[\d?]+x", shape)
    match rng.randrange(10):
        case 0 | 1:
            return re.sub(rf"(?<=[x<]){element}>", f"{rng.choice(ELEMENTS)}>", text)
        case 2:
            return text.replace(tensor[0], f"tensor<{shape}{rng.choice(ELEMENTS)}>")
        case 3:
            at = rng.randrange(len(extents) + 1)
            new = rng.choice(["", "?x", "?x", "0x", "1x", "5x", f"{2**40}x"])
            extents[at : at + rng.randrange(2)] = [new]
            return text.replace(tensor[0], f"tensor<{''.join(extents)}{element}>")
        case 4:
            return text.replace(tensor[0], rng.choice(TYPES))
        case 5 | 6:
            return put(pick(r"(?<=[ <\[])-?\d+(?=[ ,>\]])"), str(rng.choice(NUMBERS)))
        case 7:
            return put(pick(r"(?<=onnx\.)[A-Z]\w+|(?<=node \")\w+"), rng.choice(names))
        case 8:
            attribute = pick(r"(?<=[{ ])([\w.]+) = (\[.*?\]|array<.*?>|[^,}]+)")
            other = rng.choice(
                ["1", '"?"', "[]", "array<i64>", "dense<1> : tensor<i7>"]
            )
            return put(
                attribute,
                f"{attribute[0].split()[0]} = {other}" if attribute[0] else "",
            )
        case _:
            return put(
                pick(r"%\w+(?=[,)])|\{[^{}\n]*\}"), rng.choice([pick(r"%\w+")[0], ""])
            )


def run(mutants, pipeline):
    """Counts the mutants that pass, and lists those that crash."""
    command = [tools.BIN / "onnx-opt", "--split-input-file", "--mlir-disable-threading"]
    result = subprocess.run(
        [*command, *pipeline.split()],
        input="\n// -----\n".join(mutants),
        capture_output=True,
        errors="replace",
        timeout=tools.TIMEOUT_SECONDS,
        check=False,
    )
    if result.returncode in (0, 1):
        return result.stdout.count("func.func @main"), []
    if len(mutants) == 1:
        return 0, [f"// {pipeline}\n{mutants[0]}\n{result.stderr[:3000]}"]
    half = len(mutants) // 2
    (m, first), (n, second) = (
        run(mutants[:half], pipeline),
        run(mutants[half:], pipeline),
    )
    return m + n, first + second


def main():
    count, *files = sys.argv[1:]
    seeds = [Path(file).read_text() for file in files]
    for name in MODELS.split():
        model = DATA / "node" / f"test_{name}" / "model.onnx"
        seeds.append(tools.call("onnx-translate", model, "--emit=onnx"))
    names = sorted(set(re.findall(r"onnx\.([A-Z]\w+)", "".join(seeds))))
    rng = random.Random(count)
    passed, crashes = 0, []
    for _ in range(int(count) // 100):
        mutants = [mutate(rng.choice(seeds), names, rng) for _ in range(100)]
        mutants[::3] = [mutate(text, names, rng) for text in mutants[::3]]
        for pipeline in PIPELINES:
            more, found = run(mutants, pipeline)
            passed += more
            crashes += found
    print(f"{passed} passed, {len(crashes)} crashed", *crashes, sep="\n=====\n")
    assert not crashes
    assert int(count) / 10 < passed < int(count) * len(PIPELINES), "too few on one side"


main()
