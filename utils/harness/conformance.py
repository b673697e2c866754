"""Runs the backend tests that ship with onnx, through onnx-translate and onnx-run.

Succeeds if the tests that fail are exactly those of the expected-failures list,
and fail in the way that it says. A node test that is not listed also runs as
dynamic/NAME, with unknown input extents, and as constant/NAME, with
initializers for inputs.
"""

import argparse
import json
import re
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from devtool.common import JOBS, ROOT
from harness import node_tests, tools, values
from harness.compare import Tolerance, differences
from harness.variants import VARIANTS, write_variant

DATA = node_tests.get_folder()
SUITES = ["node", "simple"]
TOLERANCE = Tolerance(rtol=1e-3, atol=1e-7)
EXPECTED_FAILURES = ROOT / "test" / "Conformance" / "expected-failures.txt"

HEADER = """\
# The backend tests of onnx that do not pass, as `TEST KIND: REASON`. KIND is
# refused (by the compiler), failed (at run time), wrong, crashed, or random: it
# draws without a seed, so it must run, and is right only by chance.
# `utils/dev conformance --update` rewrites this file.
"""


class Failure(NamedTuple):
    kind: str
    reason: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.reason}"


def read_list(file: Path) -> dict[str, Failure]:
    lines = re.findall(r"^([^#\s]\S*) (\w+): (.*)$", file.read_text(), re.MULTILINE)
    return {name: Failure(kind, reason) for name, kind, reason in lines}


def write_list(file: Path, failures: dict[str, Failure]) -> None:
    lines = (f"{name} {failure}\n" for name, failure in sorted(failures.items()))
    file.write_text(HEADER + "".join(lines))


def explain(error: tools.ToolError, folders: Sequence[Path]) -> Failure:
    """Reduces what a tool said to one line that holds no path of this machine."""
    if error.status != 1:
        return Failure("crashed", f"{error.tool} {error.ending}")
    found = re.search(r"error: (.*)", error.stderr)
    reason = found[1] if found else error.stderr.partition("\n")[0]
    for folder in folders:
        reason = reason.replace(f"{folder}/", "")
    return Failure("refused" if error.tool == "onnx-translate" else "failed", reason)


def run_test(name: str, flags: Sequence[str]) -> Failure | None:
    suite, _, test = name.partition("/")
    with tempfile.TemporaryDirectory() as work:
        case = DATA / name
        own = DATA / "node" / test / node_tests.TOLERANCE_FILE
        tolerance = (
            Tolerance(**json.loads(own.read_text())) if own.exists() else TOLERANCE
        )
        if suite in VARIANTS:
            case = write_variant(suite, DATA / "node" / test, Path(work) / test)
        model = case / "model.onnx"
        try:
            library = tools.compile_model(model, Path(work) / "model.so", flags)
            graph = values.load_graph(model)
            for folder in values.data_sets(case):
                actual = tools.run_library(library, graph, folder)
                expected = values.read_outputs(folder, graph)
                if found := differences(graph, actual, expected, tolerance):
                    return Failure("wrong", found[0])
        except tools.ToolError as error:
            return explain(error, [case, Path(work)])
    return None


def list_tests(listed: dict[str, Failure]) -> list[str]:
    names = [f"{s}/{case.name}" for s in SUITES for case in (DATA / s).glob("test_*")]
    passing = [n for n in names if n.startswith("node/") and n not in listed]
    return names + [v + n.removeprefix("node") for v in VARIANTS for n in passing]


def is_in_sample(name: str, one_in: int) -> bool:
    is_variant = name.partition("/")[0] in VARIANTS
    return not is_variant or zlib.crc32(name.encode()) % one_in == 0


def discount_chance(actual: Failure | None, expected: Failure | None) -> Failure | None:
    """Gives a test that draws without a seed one outcome, whatever it drew."""
    ran = actual is None or actual.kind == "wrong"
    return expected if ran and expected and expected.kind == "random" else actual


def surprise(actual: Failure | None, expected: Failure | None) -> str | None:
    if actual is None:
        return expected and "passes, but is listed as a failure"
    if expected is None:
        return str(actual)
    if actual.kind != expected.kind:
        return f"{actual} (listed as {expected.kind})"
    return None


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="utils/dev conformance", description=__doc__)
    add = parser.add_argument
    add(
        "patterns",
        metavar="REGEX",
        nargs="*",
        type=re.compile,
        help="run the tests whose name, such as node/test_abs, has a match",
    )
    add("-O0", dest="plain", action="store_true", help="compile to plain loops")
    add("--cpu", help="compile for this CPU")
    add("--target", help="wasm32, x86_64-windows or x86_64-linux-musl")
    add("--sample", metavar="N", type=int, default=1, help="run one variant in N")
    add("--one-in", metavar="N", type=int, default=1, help="of all tests")
    add("-j", "--jobs", type=int, default=JOBS)
    add("-v", "--verbose", action="store_true", help="show listed failures too")
    add("--list", metavar="FILE", type=Path, default=EXPECTED_FAILURES)
    add("--update", action="store_true", help="rewrite the list for the tests run")
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    flags = ["-O0"] if arguments.plain else []
    flags += [f"--cpu={arguments.cpu}"] if arguments.cpu else []
    flags += [f"--target={arguments.target}"] if arguments.target else []

    def selected(name: str) -> bool:
        patterns = arguments.patterns
        return not patterns or any(pattern.search(name) for pattern in patterns)

    listed = read_list(arguments.list)
    every = list_tests(listed)
    names = sorted(
        n for n in every if selected(n) and is_in_sample(n, arguments.sample)
    )
    names = [n for n in names if zlib.crc32(n.encode()[::-1]) % arguments.one_in == 0]
    if not names:
        parser.error("no test matches")

    surprises = 0
    for name in sorted(filter(selected, listed.keys() - every)):
        print(f"{name} is listed, but is not a test")
        del listed[name]
        surprises += 1

    passes: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda name: run_test(name, flags), names)
        for name, result in zip(names, results, strict=True):
            expected = listed.pop(name, None)
            actual = discount_chance(result, expected)
            if message := surprise(actual, expected):
                print(name, message, flush=True)
                surprises += 1
            elif actual and arguments.verbose:
                print(name, actual, "(listed)", flush=True)
            if actual is None:
                passes[name.partition("/")[0]] += 1
            elif expected and expected.kind == actual.kind == "wrong":
                # No diagnostic explains a wrong result: its reason was written.
                listed[name] = expected
            else:
                listed[name] = actual

    for suite, total in Counter(name.partition("/")[0] for name in names).items():
        print(f"{suite}: {passes[suite]} of {total}")
    print(
        f"{passes.total()} of {len(names)} tests pass; {surprises} differ from the list"
    )
    if arguments.update:
        write_list(arguments.list, listed)
        return 0
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
