"""Measures how time and memory grow with a model's nodes, weights and lengths."""

import itertools
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from devtool.common import DevError
from harness import table, tools

MOST_GROWTH = 12
WIDTH = 4096
# A run may also take a logarithm more, and leave the caches. A square would be 100.
MOST_RUN_GROWTH = 40
HEADER = '<ir_version: 10, opset_import: ["" : 21]>'


def save(
    file: Path,
    nodes: list[onnx.NodeProto],
    weights: list[TensorProto],
    shape: list[int | str],
) -> None:
    x = helper.make_tensor_value_info("t0", TensorProto.FLOAT, shape)
    y = onnx.ValueInfoProto(name=nodes[-1].output[0])
    graph = helper.make_graph(nodes, "large", [x], [y], weights)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(helper.make_model(graph, opset_imports=opsets), file)


def write_layers(file: Path, count: int) -> None:
    """Small residual layers on a dynamic batch, each with weights of its own."""
    rng, nodes, weights = np.random.default_rng(0), [], []
    for n in range(count // 5):
        weights.append(
            onnx.numpy_helper.from_array(
                rng.normal(0, 0.2, (16, 16)).astype("f"), f"w{n}"
            )
        )
        steps = [
            ("MatMul", [f"t{n}", f"w{n}"], f"a{n}"),
            ("Relu", [f"a{n}"], f"b{n}"),
            ("Add", [f"b{n}", f"t{n}"], f"c{n}"),
            ("Softmax", [f"c{n}"], f"d{n}"),
            ("Sub", [f"d{n}", f"t{n}"], f"t{n + 1}"),
        ]
        nodes += [
            helper.make_node(op, inputs, [output]) for op, inputs, output in steps
        ]
    save(file, nodes, weights, ["batch", 16])


def write_chain(file: Path, count: int) -> None:
    """Elementwise nodes, which all fuse."""
    names = ["Neg", "Abs", "Relu"]
    nodes = [
        helper.make_node(names[n % 3], [f"t{n}"], [f"t{n + 1}"]) for n in range(count)
    ]
    save(file, nodes, [], [4, 16])


def write_weights(file: Path, megabytes: int) -> None:
    """Matrices in a file of external data. Their product is a multiple of 1."""
    matrix = np.zeros((WIDTH, WIDTH), np.float32)
    # Otherwise the first few would be stored in 16 bits.
    matrix[0, 1] = 1e-10
    nodes, weights = [], []
    with file.with_name("data").open("wb") as data:
        for n in range(round(megabytes * 1e6 / matrix.nbytes)):
            weight = TensorProto(
                name=f"w{n}",
                data_type=TensorProto.FLOAT,
                dims=matrix.shape,
                data_location=TensorProto.EXTERNAL,
            )
            for key, value in ("location", "data"), ("offset", data.tell()):
                weight.external_data.add(key=key, value=str(value))
            np.fill_diagonal(matrix, (n + 2) / (n + 1))
            matrix.tofile(data)
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"t{n}", f"w{n}"], [f"t{n + 1}"]))
    save(file, nodes, weights, [1, WIDTH])
    ones = np.ones((1, WIDTH), np.float32)
    for name, array in ("input", ones), ("output", ones * (len(nodes) + 1)):
        onnx.save_tensor(
            onnx.numpy_helper.from_array(array), file.with_name(f"{name}_0.pb")
        )


def save_text(file: Path, text: str) -> None:
    onnx.save(onnx.parser.parse_model(HEADER + text), file)


def write_forest(file: Path, count: int) -> None:
    """Whole trees of 255 nodes."""
    rng, size = np.random.default_rng(0), 255
    trees, ids = np.divmod(np.arange(count // size * size), size)
    is_leaf = ids >= size // 2
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["t0"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=trees,
        nodes_nodeids=ids,
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=ids % 16,
        nodes_values=rng.normal(size=ids.size).tolist(),
        nodes_truenodeids=np.where(is_leaf, 0, 2 * ids + 1),
        nodes_falsenodeids=np.where(is_leaf, 0, 2 * ids + 2),
        target_treeids=trees[is_leaf],
        target_nodeids=ids[is_leaf],
        target_ids=0 * ids[is_leaf],
        target_weights=rng.normal(size=is_leaf.sum()).tolist(),
    )
    save(file, [node], [], [100, 16])


def write_sequence(file: Path, count: int) -> None:
    """A loop that appends to a sequence, and reads from it."""
    save_text(
        file,
        f"""g (float[4] x) => (float[?] y) <int64 n = {{{count}}}> {{
          first = SequenceConstruct(x)
          last = Loop(n, "", first) <body = step (int64 i, bool c, seq(float[4]) a)
              => (bool d, seq(float[4]) b) {{
            d = Identity(c)
            item = SequenceAt(a, i)
            next = Neg(item)
            b = SequenceInsert(a, next)
          }}>
          y = ConcatFromSequence<axis = 0>(last)
        }}""",
    )


def write_dft(file: Path, length: int) -> None:
    save_text(file, f"g (float[1,{length},2] x) => (float[?,?,?] y) {{ y = DFT(x) }}")


def write_prime_dft(file: Path, least: int) -> None:
    primes = (n for n in itertools.count(least) if all(n % d for d in range(2, 2000)))
    write_dft(file, next(primes))


def run_measured(tool: str, *arguments: str | Path) -> tuple[float, float]:
    """Its seconds, and its peak memory in megabytes."""
    start, path = time.perf_counter(), tools.BIN / tool
    _, status, usage = os.wait4(os.posix_spawn(path, (path, *arguments), os.environ), 0)
    if status:
        raise DevError(f"{tool} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def measure_model(write: Callable[[Path, int], None], size: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        model, library = Path(folder, "model.onnx"), Path(folder, "model.so")
        # A child's peak memory starts at its parent's, so this one stays small.
        writer = multiprocessing.Process(target=write, args=(model, size))
        writer.start()
        writer.join()
        figures = run_measured("onnx-translate", model, "-o", library)
        source = (
            ["--expect", folder] if write is write_weights else ["--outputs", folder]
        )
        return [*figures, *run_measured("onnx-run", library, *source)]


def measure() -> int:
    """The number of limits that were passed."""
    rows, failures = [], 0
    for title, write, size in [
        ("nodes in layers", write_layers, 10_000),
        ("elementwise nodes", write_chain, 10_000),
        ("MB of weights", write_weights, 403),
        ("nodes of a forest", write_forest, 100_000),
        ("items of a sequence", write_sequence, 100_000),
        ("points of a DFT", write_dft, 100_000),
        ("points of a prime DFT", write_prime_dft, 100_000),
    ]:
        small, large = (measure_model(write, n) for n in (size, 10 * size))
        growth = [after / before for before, after in zip(small, large, strict=True)]
        failures += max(*growth[:2], growth[3]) > MOST_GROWTH
        failures += growth[2] > MOST_RUN_GROWTH
        failures += write is write_weights and max(large[1::2]) > 2 * 10 * size + 500
        for n, figures in (size, small), (10 * size, large):
            texts = map(format, figures, [".1f", ".0f", ".2f", ".0f"])
            rows.append([f"{n:,} {title}", *texts])
        rows.append(["Growth", *(f"{factor:.1f}x" for factor in growth)])
    titles = ["Model", "Compile (s)", "Compile (MB)", "Run (s)", "Run (MB)"]
    print(table.markdown(titles, rows))
    return failures
