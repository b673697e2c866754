"""usage: python -m harness.operators_page FILE

Writes the page of supported operators, from what the compiler says of each
version and from the list of the backend tests that fail.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import onnx
import onnxruntime

from harness import table, tools
from harness.conformance import DATA, EXPECTED_FAILURES, read_list
from harness.vendor_operators import get_refusals

INTRODUCTION = """\
# Operators

<!-- Written by `utils/dev regenerate operators`. -->

Of the {total} node tests of onnx {version}, {passing} pass through `onnx-translate`
and `onnx-run`, at the tolerances that they state.
[expected-failures.txt](../test/Conformance/expected-failures.txt) gives the
reason for each of the others. [ONNX Runtime's own](#onnx-runtimes-operators) follow
the standard's, and [JAX and XLA](xla.md) lists the XLA ops.

An operator compiles at each of its versions, in one of three ways:

| Way | Meaning |
|---|---|
| primitive | It has a lowering to linalg |
| expansion | We rewrite it as other operators |
| function | The standard's function body stands in for it |

"Tests" counts the node tests that use the operator: those that pass, of all.
"""

VENDOR = """\
## ONNX Runtime's operators

The CPU provider of ONNX Runtime {version} has these too. Those that compile are
rewritten as standard ones, and an attribute, an input or an output that is not
supported is refused by name. [Quantized models](quantization.md#onnx-runtimes-operators)
has the details.
"""


def operators_in(case: str) -> set[str]:
    graph = onnx.load(DATA / case / "model.onnx").graph
    return {f"{node.domain}.{node.op_type}".lstrip(".") for node in graph.node}


def main() -> None:
    routes: dict[str, dict[str, str]] = defaultdict(dict)
    listing = tools.call("onnx-opt", "--print-operators", "/dev/null", "-o=/dev/null")
    for name, version, route, *_ in map(str.split, listing.splitlines()):
        routes[name][version] = route

    cases = {f"node/{case.name}" for case in (DATA / "node").glob("test_*")}
    passing = cases - read_list(EXPECTED_FAILURES).keys()
    used = Counter(name for case in cases for name in operators_in(case))
    passed = Counter(name for case in passing for name in operators_in(case))
    rows = [
        [
            name,
            ", ".join(by_version),
            ", ".join(sorted(set(by_version.values()))),
            f"{passed[name]} of {used[name]}" if used[name] else "",
        ]
        for name, by_version in routes.items()
    ]
    figures = {"total": len(cases), "passing": len(passing)}
    start = INTRODUCTION.format(version=onnx.__version__, **figures)
    listed = table.markdown(["Operator", "Versions", "Way", "Tests"], rows)
    rows = [[name, "no" if why else "yes", why] for name, why in get_refusals().items()]
    header = [["Operator", "Compiles", "Why not, or what to do"], ["---"] * 3]
    others = "\n".join(f"| {' | '.join(row)} |" for row in header + rows)
    vendor = VENDOR.format(version=onnxruntime.__version__)
    Path(sys.argv[1]).write_text(f"{start}\n{listed}\n\n{vendor}\n{others}\n")


if __name__ == "__main__":
    main()
