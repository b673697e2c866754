"""Runs a graph beside ONNX Runtime, where the inputs must be chosen with care."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import onnxcc
from harness import seeded
from harness.compare import SameBits, difference
from harness.graphs import Graph, element_type
from harness.kernels import runnable_cpus
from harness.reference import onnxruntime_session
from harness.saturation import with_unsigned_weights


class Cases(Graph):
    """A graph that knows its inputs' values. Its operators may be of any domain."""

    def __init__(self, opset: int = 21, dynamic: bool = False) -> None:
        super().__init__(opset)
        self.dynamic = dynamic
        self.feeds: dict[str, Any] = {}
        self.tolerances: list[float] = []
        self.rng = np.random.default_rng(0)

    def given(
        self, value: ArrayLike, dtype: DTypeLike | None = None, free: Sequence[int] = ()
    ) -> str:
        """An input with this value. If the graph is dynamic, so are the axes `free`."""
        array = np.asarray(value, dtype)
        shape = [
            f"n{size}" if self.dynamic and axis in free else size
            for axis, size in enumerate(array.shape)
        ]
        name = self.input(shape, array.dtype)
        self.feeds[name] = array
        return name

    def draw(self, shape: Sequence[int], dtype: DTypeLike = "float32") -> Any:
        """Integers take their type's whole range."""
        if np.dtype(dtype).kind not in "iu":
            return seeded.random_array(self.rng, element_type(dtype), shape, None)
        bounds = np.iinfo(np.dtype(dtype).name)
        return self.rng.integers(bounds.min, bounds.max, shape, endpoint=True).astype(
            dtype
        )

    def random(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = "float32",
        free: Sequence[int] = (),
    ) -> str:
        return self.given(self.draw(shape, dtype), free=free)

    def stored(self, shape: Sequence[int], dtype: DTypeLike = "float32") -> str:
        return self.constant(self.draw(shape, dtype))

    def case(
        self,
        op_type: str,
        *inputs: str,
        count: int = 1,
        within: float = 0,
        **attributes: Any,
    ) -> None:
        for result in self.node_with_results(count, op_type, *inputs, **attributes):
            self.expect(result, within, f"{op_type} {attributes}")

    def expect(self, value: str, within: float = 0, label: str = "case") -> None:
        """`within` is in steps for integers. For floats it is a share of the norm."""
        self.output(value, label)
        self.tolerances.append(within)

    def load(self, flags: Sequence[str], threads: int = 0) -> onnxcc.InferenceSession:
        options = onnxcc.SessionOptions(intra_op_num_threads=threads)
        return onnxcc.InferenceSession(
            self.model(), options, flags=[*flags, "--verify-each"]
        )

    def compare(self, flags: Sequence[str], expected: Sequence[Any]) -> Iterator[str]:
        session = self.load(flags)
        rows = zip(
            session.get_outputs(),
            session.run(None, self.feeds),
            expected,
            self.tolerances,
            strict=True,
        )
        for output, ours, theirs, within in rows:
            if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
                yield f"{output.name} {flags}: {ours.dtype}{ours.shape} for {theirs.dtype}{theirs.shape}"
                continue
            error = np.abs(ours.astype(float) - theirs).max(initial=0)
            if ours.dtype.kind == "f":
                error = np.linalg.norm(ours.astype(float) - theirs) / max(
                    float(np.linalg.norm(theirs.astype(float))), 1e-30
                )
                within = within or (2e-3 if ours.dtype == np.float16 else 2e-5)
            if not error <= within:
                yield f"{output.name} {flags}: the error is {error:.2g}"

    def compare_threads(self, flags: Sequence[str]) -> Iterator[str]:
        one, three = (
            self.load(flags, threads).run(None, self.feeds) for threads in (1, 3)
        )
        if found := difference(three, one, SameBits()):
            yield f"{flags}: on 3 threads and on 1, the output {found}"

    def check(self) -> None:
        self.check_builds([["-O0"], ["--cpu=native"]])

    def check_kernels(self, cpus: Sequence[str] = ()) -> None:
        """On `cpus`, or else at -O0 and on each kind that this machine can run."""
        tuned = [[f"--cpu={cpu}"] for cpu in cpus or runnable_cpus(integers=True)]
        self.check_builds(tuned if cpus else [["-O0"], *tuned])
        problems = [line for flags in tuned for line in self.compare_threads(flags)]
        assert not problems, "\n".join(problems)

    def check_builds(self, builds: Sequence[Sequence[str]]) -> None:
        model = with_unsigned_weights(self.model())
        reference = onnxruntime_session(model, threads=1, optimize=False)
        expected = reference.run(None, self.feeds)
        problems = [line for flags in builds for line in self.compare(flags, expected)]
        assert not problems, "\n".join(problems)
