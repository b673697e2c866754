# Each proposal that is rare in a random graph gives a few graphs of its own.
# REQUIRES: python-package
# RUN: rm -rf %t && mkdir %t && %python %s %t
import sys
import warnings
from pathlib import Path

from fuzz import graphs, ranks
from fuzz.builder import Builder, UnfitError
from fuzz.vendor import aliases, experts, gates, recurrences

warnings.simplefilter("ignore")
for family in aliases, experts, gates, ranks, recurrences:
    for seed, propose in enumerate(family.PROPOSALS):
        b = Builder(seed)
        b.opset = 9 if propose is aliases.scale else 17
        # Each fork copies what follows it, and their number has a limit.
        wanted = 2 if family is ranks else 8
        for _ in range(100):
            try:
                propose(b)
            except UnfitError:
                continue
            if (wanted := wanted - 1) == 0:
                break
        assert wanted == 0, propose
        problem = graphs.check_model(*b.finish(), seed, Path(sys.argv[1]))
        assert not problem, (propose, problem)
