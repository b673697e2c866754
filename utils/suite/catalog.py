"""The suite's models, what exports each, and where their files are."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from devtool.common import CACHE
from devtool.environment import EXPORT, JAX, Environment, Extension

FOLDER = Path(__file__).parent

DYNAMO = Extension("dynamo", FOLDER / "exporters" / "dynamo.yml", EXPORT)
QUANTIZER = Extension("quantizer", FOLDER / "exporters" / "quantizer.yml", EXPORT)
CONVERTERS = Environment("converters", FOLDER / "exporters" / "converters.yml")
COREML = Extension("coreml", FOLDER / "exporters" / "coreml.yml", CONVERTERS)
GENAI = Extension("genai", FOLDER / "exporters" / "genai.yml", EXPORT)
OPTIMUM = Extension("optimum", FOLDER / "exporters" / "optimum.yml", EXPORT)
SILERO = Extension("silero", FOLDER / "exporters" / "silero.yml", EXPORT)

# Of the text encoders, which one library serves: (batch, length).
TEXT_SIZES = ((1, 1), (1, 7), (2, 33), (5, 64), (1, 384))

# Those of exporters/networks.py.
NETWORKS = [
    "new_zeros",
    "owl_vit",
    "gpt2",
    "whisper",
    "detr",
    "faster_rcnn",
    "inpainter",
]

# Those of others.py. The kernels are not tuned on the second list.
EXPLORED = [
    "resnet18_batch8",
    "minilm_batch8",
    "convnext_tiny",
    "densenet121",
    "efficientnet_b0",
    "resnext50",
    "shufflenet_v2",
    "swin_t",
    "unet",
    "distilgpt2",
]
HELD_OUT = [
    "inception_v3",
    "mobilenet_v3",
    "regnet_y",
    "squeezenet",
    "t5_encoder",
    "whisper_encoder",
]


class Exporter(NamedTuple):
    """A script that exports the models named on its command line."""

    script: str
    environment: Environment
    # The other files here that decide what it writes.
    imports: tuple[str, ...] = ()

    @property
    def module(self) -> str:
        return ".".join(["suite", *Path(self.script).with_suffix("").parts])


BENCHMARKS = Exporter("export.py", EXPORT, ("architectures.py",))
OTHERS = Exporter("others.py", EXPORT, ("architectures.py", "export.py"))
TEXT_TASKS = Exporter("text_tasks.py", EXPORT, ("architectures.py", "export.py"))
FROM_OPTIMUM = Exporter("exporters/from_optimum.py", OPTIMUM)
FROM_JAX = Exporter("exporters/from_jax.py", JAX)
PUBLISHED = Exporter("exporters/published.py", EXPORT)
APPLICATIONS = Exporter(
    "exporters/applications.py",
    Extension("applications", FOLDER / "exporters" / "applications.yml", EXPORT),
)
QUANTIZED = Exporter(
    "exporters/quantized.py",
    QUANTIZER,
    ("architectures.py", "export.py", "../../docs/examples/llama_to_onnx.py"),
)

# What a decoder's first sets of inputs are.
DECODING = ("8 tokens", "128 tokens", "next token")


# Kokoro takes the sine of thousands of radians, and then the angles of a
# spectrum whose silent bins hold only rounding errors.
KOKORO_CUTS = (
    "/decoder/decoder/generator/m_source/l_sin_gen/Resize_1_output_0",
    "/decoder/decoder/generator/STFT_output_0",
)

# The CNNs have a symbolic batch, height and width. With this ending they have not.
FIXED = "_fixed"

# Models that are timed against each other. The second of a pair is no part of the
# mean, and neither are the blocks, which are one layer from two frameworks.
BLOCKS = ("block_jax", "block_torch")
PAIRS = [BLOCKS, *((n, n + FIXED) for n in ("resnet50", "mobilenet_v2", "east"))]


def recipe(exporter: Exporter = BENCHMARKS) -> str:
    """A digest of everything that decides an exporter's files."""
    files = [FOLDER / name for name in (*exporter.imports, exporter.script)]
    sources = (file.read_bytes() for file in (*files, exporter.environment.file))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class Model(NamedTuple):
    name: str
    # Whether `utils/dev models` and `utils/dev bench` take it when given no name.
    checked: bool = True
    timed: bool = True
    # Other input shapes to check it at.
    sizes: tuple[tuple[int, ...], ...] = ()
    exporter: Exporter = BENCHMARKS
    # What `--shape` is given, where the file declares a placeholder.
    shapes: tuple[str, ...] = ()
    # The tensors at which it is checked in parts. See harness/cuts.py.
    cuts: tuple[str, ...] = ()
    # The error allowed, as a part of the norm, where rounding flips grow.
    tolerance: float = 1e-3
    # Whether it is judged by its distance from the fp32 `original` instead.
    trained: bool = False
    # The titles of the sets of inputs that are timed.
    cases: tuple[str, ...] = ("",)
    # Of a decoder: for how many tokens it is fed its own results.
    generates: int = 0

    @property
    def group(self) -> str:
        """The table that it is timed in. Only plain models have several peers."""
        return {
            APPLICATIONS: "applications",
            FROM_OPTIMUM: "generations",
            QUANTIZED: "quantized",
        }.get(self.exporter, "plain")

    @property
    def original(self) -> Path:
        return self.folder / "original.onnx"

    @property
    def folder(self) -> Path:
        return CACHE / "models" / self.name

    @property
    def file(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def inputs(self) -> Path:
        return self.folder / "inputs.npz"

    def all_inputs(self) -> list[Path]:
        """`inputs`, then any further sets."""
        return sorted(self.folder.glob("inputs*.npz"), key=lambda f: (len(f.name), f))

    def stored_outputs(self) -> list[Path]:
        """The framework's results for `all_inputs`, if ONNX Runtime cannot run it."""
        return sorted(self.folder.glob("outputs_*.npz"))

    @property
    def stamp(self) -> Path:
        """Written last, with the `recipe` that made the other files."""
        return self.folder / "stamp"

    def is_current(self) -> bool:
        if not all(map(Path.exists, [self.file, self.inputs, self.stamp])):
            return False
        return self.stamp.read_text() == recipe(self.exporter)


def exported_by(
    script: str,
    environment: Environment,
    names: list[str],
    imports: tuple[str, ...] = (),
    shapes: dict[str, str] | None = None,
) -> list[Model]:
    """The models of a script in exporters/, which are checked but not timed."""
    exporter = Exporter(f"exporters/{script}", environment, imports)
    freed = {name: (shape,) for name, shape in (shapes or {}).items()}
    return [
        Model(name, timed=False, exporter=exporter, shapes=freed.get(name, ()))
        for name in names
    ]


MODELS = {
    model.name: model
    for model in [
        *(
            Model(f"app_{name}", exporter=APPLICATIONS)
            for name in (
                "silero_vad",
                "magika",
                "ocr_detector",
                "ocr_reader",
                "basic_pitch",
                "piper",
            )
        ),
        Model("app_ddddocr", exporter=APPLICATIONS, tolerance=0.02),
        Model("app_minilm_int8", exporter=APPLICATIONS, tolerance=0.2),
        Model("resnet50"),
        Model("mobilenet_v2"),
        Model("mobilenet_v2_opset10", timed=False),
        Model("mobilenet_v2_batchnorm", timed=False),
        Model("googlenet"),
        Model("east"),
        *(Model(fixed, checked=False) for _, fixed in PAIRS[1:]),
        Model("minilm", sizes=TEXT_SIZES),
        Model("minilm_published", sizes=TEXT_SIZES),
        Model("bert_base", sizes=TEXT_SIZES),
        Model("vit_b16"),
        *(
            Model(name, exporter=TEXT_TASKS)
            for name in ("bert_512", "minilm_padded", "classifier")
        ),
        Model("lstm"),
        Model("mlp", timed=False),
        Model("block_torch"),
        Model("block_jax", exporter=FROM_JAX),
        *(
            Model(f"{name}_jax", timed=False, exporter=FROM_JAX)
            for name in ("mlp", "cnn", "rnn", "owl_vit", "training", "gaussian_process")
        ),
        *(
            Model(name, checked=False, timed=False, exporter=OTHERS)
            for name in EXPLORED + HELD_OUT
        ),
        *exported_by(
            "pytorch.py",
            DYNAMO,
            [f"{name}_{way}" for name in NETWORKS for way in ("torchscript", "dynamo")],
            imports=("exporters/networks.py", "exporters/inpainting.py"),
        ),
        *exported_by(
            "from_keras.py",
            CONVERTERS,
            ["mobilenet_keras", "mobilenet_keras_bounds", "lstm_keras"],
        ),
        *exported_by("caffe2.py", EXPORT, ["googlenet_caffe2"]),
        *exported_by(
            "from_coreml.py",
            COREML,
            ["activity_coreml", "openpose_coreml"],
            shapes={"openpose_coreml": "image=?x3x?x?"},
        ),
        *exported_by(
            "from_sklearn.py",
            CONVERTERS,
            ["forest_sklearn", "boosted_sklearn", "tfidf_sklearn"],
        ),
        *exported_by(
            "silero.py",
            SILERO,
            ["silero_vad", "silero_vad_16k_op15", "silero_vad_half"],
        ),
        Model("whisper_merged", exporter=FROM_OPTIMUM, generates=48),
        Model("smollm_optimum", exporter=FROM_OPTIMUM, generates=32),
        Model("t5_merged", timed=False, exporter=FROM_OPTIMUM, generates=24),
        *exported_by("from_genai.py", GENAI, ["lfm2_moe_genai", "qwen_moe_genai"]),
        Model("minilm_bnb4", timed=False, exporter=QUANTIZED, sizes=TEXT_SIZES),
        Model("piper", timed=False, exporter=PUBLISHED),
        Model("kokoro", timed=False, exporter=PUBLISHED, cuts=KOKORO_CUTS),
        Model("minilm_int8", exporter=QUANTIZED, tolerance=0.02, sizes=TEXT_SIZES),
        Model("resnet50_qdq", exporter=QUANTIZED, tolerance=0.2),
        Model("mobilenet_v2_qdq", exporter=QUANTIZED, tolerance=0.2),
        Model("bert_fp16", exporter=QUANTIZED, tolerance=0.01, sizes=TEXT_SIZES),
        Model("llama_int4", exporter=QUANTIZED, tolerance=0.05, cases=DECODING),
        Model(
            "smollm_int4",
            exporter=QUANTIZED,
            tolerance=0.1,
            trained=True,
            cases=DECODING,
        ),
        *(
            Model(f"{name}_trained", timed=False, exporter=QUANTIZED, trained=True)
            for name in ("minilm_int8", "resnet50_qdq", "bert_fp16", "distilgpt2_fp16")
        ),
    ]
}
