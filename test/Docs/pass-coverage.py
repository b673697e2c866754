# Each pass is run by a test in MLIR, and the tests that it cites exist.
# RUN: %python %s
import re

from devtool.common import ROOT
from harness.tablegen import Records, pass_files

tested = {
    flag
    for test in (ROOT / "test").rglob("*.mlir")
    if "Inputs" not in test.parts
    for line in re.findall(r"RUN[:].*", test.read_text())
    for flag in re.findall(r"[-(,]([a-z][a-z0-9-]*)", line.replace("--", " -"))
}
passes = Records(pass_files()).of_class("PassBase")
assert passes

problems = []
for record in passes:
    name = record["argument"]
    if name not in tested:
        problems.append(f"no .mlir test runs --{name}")
    for path in re.findall(r"`(test/[^`]*)`", record["description"]):
        if not (ROOT / path).exists():
            problems.append(f"--{name} cites {path}, which does not exist")
assert not problems, "\n".join(["", *problems])
