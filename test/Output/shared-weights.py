# The programs of a library share equal weights, and each demands only what it uses.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import re
from pathlib import Path

import numpy as np
import onnx
from numpy.testing import assert_allclose

from harness import tools, values
from harness.graphs import Graph

rng, graph = np.random.default_rng(0), Graph()
table, matrix = (rng.normal(size=[n, 64]).astype("f") for n in (8192, 64))
rows = graph.node("Gather", graph.constant(table, "float32"), graph.input([5], "int64"))
graph.output(graph.node("MatMul", rows, graph.constant(matrix, "float32")))
onnx.save(model := graph.model(), file := Path("model.onnx"))
indices = rng.integers(0, 8192, 5)
values.write_inputs(Path("inputs"), model.graph, {model.graph.input[0].name: indices})

# The table is the same for each, and the matrix is packed for its vectors.
for place in "inside", "file":
    flags = ["--cpu=x86-64-v4,x86-64-v3,x86-64", f"--weights={place}"]
    library = tools.compile_model(file, Path(f"{place}.so").absolute(), flags)
    (y,) = tools.run_library(library, model.graph, Path("inputs"))
    assert_allclose(y, table[indices] @ matrix, atol=1e-4)
    size = sum(part.stat().st_size for part in Path().glob(f"{place}.*"))
    assert table.nbytes < size < 1.2 * table.nbytes, size

    summary = tools.call("onnx-run", library, "--info")
    assert int(re.search(r"weights: (\d+)", summary)[1]) >= table.nbytes

# Of two that demand the same, the one that is tuned for no better CPU runs.
library = tools.compile_model(
    file, Path("two.so").absolute(), ["--cpu=bdver4,x86-64-v3"]
)
if "avx2" in Path("/proc/cpuinfo").read_text():
    assert ", x86-64-v3" in tools.call("onnx-run", library, "--info")
    (y,) = tools.run_library(library, model.graph, Path("inputs"))
    assert_allclose(y, table[indices] @ matrix, atol=1e-4)


def list_demands(file):
    code = tools.call("onnx-translate", file, "--cpu=sapphirerapids", "--emit=llvm")
    return re.search(r'"target-features"="([^"]+)"', code)[1].split(",")


assert not {"+amx-tile", "+avx512fp16", "+avx512vnni"} & {*list_demands(file)}
graph = Graph()
weights = graph.constant(rng.integers(-9, 9, [64, 64]), "int8")
graph.output(graph.node("MatMulInteger", graph.input([8, 64], "uint8"), weights))
onnx.save(graph.model(), file)
assert "+avx512vnni" in list_demands(file)
