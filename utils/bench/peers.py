"""usage: python -m bench.peers NAME MODEL INPUTS THREADS OUTPUTS [TOKENS]

Runs a model in another runtime, and saves its outputs. Then each line of input
is a number of calls to time, and is answered by a line of JSON. A runtime is
imported only in its own process, whose memory it accounts for.

With TOKENS, the model is a decoder, and a call is a whole generation.
"""

import importlib
import json
import os
import re
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.generation import generate

WARM_UP_CALLS, WARM_UP_SECONDS = 3, 0.5

Feeds = dict[str, Any]
Call = Callable[[], Sequence[Any]]


def open_session(name: str, model: Path, threads: int) -> Any:
    """With its default settings: every optimization on, and threads that spin."""
    runtime = importlib.import_module(name)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return runtime.InferenceSession(model, options, ["CPUExecutionProvider"])


def load_onnxruntime(model: Path, feeds: Feeds, threads: int) -> Call:
    return partial(open_session("onnxruntime", model, threads).run, None, feeds)


def load_decoder(
    name: str, model: Path, feeds: Feeds, threads: int, count: int
) -> Call:
    """A call gives the logits of each next token. It runs any encoder too."""
    decoder = open_session(name, model, threads)
    outputs = [output.name for output in decoder.get_outputs()]
    if has_encoder := model.with_name("encoder.onnx").exists():
        encoder = open_session(name, model.with_name("encoder.onnx"), threads)
        given = dict(np.load(model.with_name("encoder.npz")))

    def call() -> Sequence[Any]:
        if has_encoder:
            feeds["encoder_hidden_states"] = encoder.run(None, given)[0]
        steps = generate(partial(decoder.run, None), outputs, feeds, count)
        return [logits[:, -1].copy() for logits in steps]

    return call


def load_openvino(model: Path, feeds: Feeds, threads: int) -> Call:
    """For latency, in fp32: on some CPUs its default is bf16."""
    import openvino

    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_HYPER_THREADING": True,
    }
    compiled = openvino.Core().compile_model(model, "CPU", settings)
    request = compiled.create_infer_request()
    return lambda: request.infer(
        feeds, share_inputs=True, share_outputs=True
    ).to_tuple()


def compile_with_iree(model: Path, feeds: Feeds, module: Path) -> None:
    """For this CPU and these input sizes."""
    import onnx

    proto = onnx.load(model)
    for declared in proto.graph.input:
        shape = declared.type.tensor_type.shape.dim
        for axis, extent in zip(shape, feeds[declared.name].shape, strict=True):
            axis.dim_value = extent
    fixed, text = module.with_name("fixed.onnx"), module.with_suffix(".mlir")
    onnx.save(proto, fixed)
    for_cpu = [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=host",
        "--iree-opt-level=O3",
        "--iree-opt-data-tiling",
    ]
    try:
        upgrade = ["--opset-version", "17"]
        # onnx goes first, to load the newer libstdc++ that it needs.
        importer = "iree.compiler.tools.import_onnx.__main__"
        start = f"import onnx, {importer} as tool; tool._cli_main()"
        subprocess.check_call(
            [sys.executable, "-c", start, fixed, *upgrade, "-o", text]
        )
        subprocess.check_call(["iree-compile", text, *for_cpu, "-o", module])
    finally:
        fixed.unlink()
        text.unlink(missing_ok=True)


def load_iree(model: Path, feeds: Feeds, threads: int) -> Call:
    import iree.runtime

    module = model.with_suffix(".vmfb")
    if not module.exists() or module.stat().st_mtime < model.stat().st_mtime:
        compile_with_iree(model, feeds, module)
    iree.runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    loaded = iree.runtime.load_vm_flatbuffer_file(str(module), driver="local-task")
    entry = loaded[loaded.vm_module.function_names[0].removesuffix("$async")]

    def call() -> Sequence[Any]:
        results = entry(*feeds.values())
        return results if isinstance(results, tuple) else [results]

    return call


def load_jax(model: Path, feeds: Feeds, threads: int) -> Call:
    """XLA takes a thread for each CPU that the process may use."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    import jax

    exported = jax.export.deserialize(bytearray(model.with_suffix(".jax").read_bytes()))
    function, inputs = jax.jit(exported.call), jax.device_put(list(feeds.values()))
    return lambda: list(jax.tree.leaves(jax.block_until_ready(function(*inputs))))


LOADERS = {
    "onnxruntime": load_onnxruntime,
    "openvino": load_openvino,
    "iree": load_iree,
    "jax": load_jax,
}


def peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def median_ms(call: Call, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(WARM_UP_CALLS):
        if time.perf_counter() < start + WARM_UP_SECONDS:
            call()
    return 1000 * statistics.median(timeit.repeat(call, number=1, repeat=calls))


def main() -> None:
    name, model, inputs, threads, outputs, *tokens = sys.argv[1:]
    feeds = dict(np.load(inputs))
    python_megabytes = peak_megabytes()
    load: Callable[..., Call] = partial(load_decoder, name) if tokens else LOADERS[name]
    call = load(Path(model), feeds, int(threads), *map(int, tokens))
    # Forgets the peak of loading.
    Path("/proc/self/clear_refs").write_text("5")
    np.savez(outputs, *map(np.asarray, call()))
    for line in sys.stdin:
        timing = {
            "median_ms": median_ms(call, int(line)),
            "peak_memory_mb": peak_megabytes() - python_megabytes,
        }
        print(json.dumps(timing), flush=True)


if __name__ == "__main__":
    main()
