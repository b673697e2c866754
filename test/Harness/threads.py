# A result that depends on the thread count fails, however small the difference.
# RUN: not %python %s 2>&1 | FileCheck %s
# CHECK:     tuned --threads=3 against the bits of tuned --threads=1: output "y{{.*}}" differs in 3 of 3
# CHECK-NOT: against
from unittest.mock import patch

import numpy as np

from harness import tools
from harness.check import Options, check
from harness.graphs import Graph


def run_off_by_one_bit(library, graph, inputs, threads=None, run=tools.run_library):
    results = run(library, graph, inputs, threads)
    return [np.nextafter(y, np.inf) if threads == 3 else y for y in results]


graph = Graph()
graph.output(graph.node("Neg", graph.input([3])), "y")
with patch.object(tools, "run_library", run_off_by_one_bit):
    check(graph.model(), Options(threads=[1, 2, 3]))
