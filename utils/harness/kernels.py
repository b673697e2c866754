"""Checks a graph with each vector width that this machine can run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.check import Options, check
from harness.graphs import Graph


def runnable_cpus(integers: bool = False) -> list[str]:
    """With `integers`, also those that differ only in their integer products."""
    host = set(Path("/proc/cpuinfo").read_text().split())
    narrower = {"x86-64-v3": "avx512f", "x86-64-v2": "avx2"}
    if integers:
        narrower |= {"x86-64-v4": "avx512_vnni", "sandybridge": "avx2"}
    return ["native", *(cpu for cpu, wider in narrower.items() if wider in host)]


def check_kernels(graph: Graph, dims: Sequence[Mapping[str, int]] = ({},)) -> None:
    flags = [["--cpu", cpu] for cpu in runnable_cpus()]
    check(graph.model(), Options(dims=dims, flags=flags, threads=[1, 3]))
