"""Looks for crashes and wrong results. docs/robustness.md describes each kind."""

import argparse
import sys
from functools import partial
from pathlib import Path

from devtool.common import BUILD, DevError, announce
from fuzz import parsers, scaling
from fuzz.graphs import check_graph
from fuzz.mutations import check_damaged
from fuzz.stages import check_stage
from fuzz.web import check_in_node
from fuzz.workers import Check, find_problems

CHECKS: dict[str, Check] = {
    "graphs": check_graph,
    "web": check_in_node,
    "bytes": partial(check_damaged, by_bytes=True),
    "fields": partial(check_damaged, by_bytes=False),
    "stages": check_stage,
}
KINDS = [*CHECKS, *parsers.TARGETS, "scaling"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="utils/dev fuzz", description=__doc__)
    add = parser.add_argument
    add(
        "kinds",
        metavar="KIND",
        nargs="*",
        help=f"of {', '.join(KINDS)}; default: graphs",
    )
    add("--count", metavar="N", type=int, default=5000, help="of models; default: 5000")
    add("--seed", metavar="N", type=int, default=0, help="of the first model")
    add(
        "--seconds",
        metavar="N",
        type=int,
        default=600,
        help="for each parser; default: 600",
    )
    add(
        "--keep",
        metavar="DIR",
        type=Path,
        default=BUILD / "fuzz",
        help="for the models that fail",
    )
    options = parser.parse_args()
    kinds = options.kinds or ["graphs"]
    if unknown := set(kinds) - set(KINDS):
        parser.error(f"no kind is named {min(unknown)}")

    failures = 0
    for kind in filter(CHECKS.__contains__, kinds):
        announce(f"Checking {options.count} {kind} from seed {options.seed}")
        seeds, before = range(options.seed, options.seed + options.count), failures
        for seed, problem in find_problems(CHECKS[kind], seeds, options.keep / kind):
            print(f"{kind} --seed {seed}: {problem}", flush=True)
            failures += 1
        print(f"{kind}: {failures - before} of {options.count} failed")
    if targets := [kind for kind in kinds if kind in parsers.TARGETS]:
        failures += parsers.fuzz(targets, options.seconds, options.keep)
    if "scaling" in kinds:
        failures += scaling.measure()
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except DevError as failure:
        sys.exit(f"error: {failure}")
