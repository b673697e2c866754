# A library takes the best code that the CPU can run, or says what it lacks.
# REQUIRES: qemu
# RUN: rm -rf %t && mkdir %t && %python %s %t
import sys
from pathlib import Path

from harness.emulation import Emulated
from harness.graphs import Graph

graph = Graph()
graph.output(graph.node("MatMul", graph.input([9, 40]), graph.weight([40, 70])))
work = Path(sys.argv[1])

for place in "inside", "file":
    flags = ["--cpu=x86-64-v2,x86-64-v4,x86-64-v3", f"--weights={place}"]
    program = Emulated(graph.model(), work, flags)
    assert program.run("Haswell") == "ran the code for x86-64-v3"
    assert program.run("Nehalem") == "ran the code for x86-64-v2"

program = Emulated(graph.model(), work, ["--cpu=x86-64-v3,x86-64-v4"])
assert "compiled for x86-64-v3, and this CPU lacks" in program.run("Nehalem")
