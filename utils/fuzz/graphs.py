"""Checks a random graph: tuned, as plain loops, and as ONNX Runtime runs its nodes.

Each input and output lies against a page that cannot be touched.
"""

import ctypes
import mmap
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx

import onnxcc
from fuzz import arithmetic, movement, quantized, ranks, vendor, windows
from fuzz.builder import Array, Builder, Tensor, UnfitError
from fuzz.rounding import get_limits
from harness.kernels import runnable_cpus

PROPOSALS = (
    arithmetic.PROPOSALS
    | movement.PROPOSALS
    | quantized.PROPOSALS
    | ranks.PROPOSALS
    | vendor.PROPOSALS
    | windows.PROPOSALS
)
LIBC = ctypes.CDLL(None)


def make_graph(seed: int) -> tuple[onnx.ModelProto, list[Tensor], list[Tensor]]:
    b = Builder(seed)
    wanted = b.one_of(1, 2, 3, 4, 6, 8, 10, 12, 16, 24)
    with warnings.catch_warnings(action="ignore"):
        while len(b.graph.node) < wanted:
            with suppress(UnfitError):
                b.random.choices(list(PROPOSALS), list(PROPOSALS.values()))[0](b)
    return b.finish()


def guard(array: Array, at_end: bool) -> Array:
    """A copy that ends where a guard page starts, or starts where one ends."""
    page = mmap.PAGESIZE
    room = -(-array.nbytes // page) * page
    memory = mmap.mmap(-1, room + 2 * page)
    address = np.frombuffer(memory, np.uint8).ctypes.data
    for start in address, address + page + room:
        LIBC.mprotect(ctypes.c_void_p(start), ctypes.c_size_t(page), 0)
    offset = page + (room - array.nbytes if at_end else 0)
    copy = np.ndarray(array.shape, array.dtype, memory, offset)
    copy[...] = array
    return copy


def run(
    session: onnxcc.InferenceSession,
    inputs: list[Tensor],
    outputs: list[Tensor],
    number: int,
    at_end: bool,
) -> list[Array]:
    binding = session.io_binding()
    for tensor in inputs:
        binding.bind_cpu_input(tensor.name, guard(tensor.runs[number][0], at_end))
    for tensor in outputs:
        memory = guard(np.full_like(tensor.runs[number][0], 99, tensor.dtype), at_end)
        binding.bind_ortvalue_output(tensor.name, onnxcc.OrtValue(memory))
    session.run_with_iobinding(binding)
    return binding.copy_outputs_to_cpu()


def describe_difference(actual: Array, tensor: Tensor, number: int) -> str | None:
    arrays = tensor.runs[number]
    expected = arrays[0]
    if actual.shape != expected.shape:
        return f"has shape {actual.shape}, expected {expected.shape}"
    with np.errstate(all="ignore"):
        low, high = get_limits(arrays, tensor.dtype)
    right = (low <= actual) & (actual <= high)
    wrong = ~(right | (np.isnan(actual) & np.isnan(expected)))
    if not wrong.any():
        return None
    first = tuple(map(int, np.argwhere(wrong)[0]))
    return (
        f"differs in {wrong.sum()} of {wrong.size}: at {first} it is {actual[first]}, "
        f"expected {expected[first]} ({low[first]} to {high[first]})"
    )


def check_graph(seed: int, work: Path) -> str | None:
    """What is wrong, if anything. The model is left in `work`."""
    return check_model(*make_graph(seed), seed, work)


def check_model(
    model: onnx.ModelProto,
    inputs: list[Tensor],
    outputs: list[Tensor],
    seed: int,
    work: Path,
) -> str | None:
    onnx.save(model, work / "model.onnx")
    cpus = runnable_cpus()
    options = onnxcc.SessionOptions(intra_op_num_threads=1 + seed % 3)
    producers = {
        name: node.op_type for node in model.graph.node for name in node.output
    }
    for flag in f"--cpu={[cpus[0], *cpus][seed % (len(cpus) + 1)]}", "-O0":
        try:
            library = onnxcc.compile(
                work / "model.onnx", work / "model.so", flags=[flag, "--verify-each"]
            )
            session = onnxcc.InferenceSession(library, options)
            for number, at_end in (0, True), (1, True), (0, False):
                results = run(session, inputs, outputs, number, at_end)
                for actual, tensor in zip(results, outputs, strict=True):
                    if text := describe_difference(actual, tensor, number):
                        return f"with {flag}, in run {number}, {tensor.name} of {producers[tensor.name]} {text}"
        except onnxcc.Error as error:
            return f"with {flag}: {error}"
    return None
