# Equal terms are the worst for a running sum: every step rounds the same way.
# Each generator is reached with fixed and with symbolic lengths.
# REQUIRES: python-package
# RUN: %python %s
import numpy as np

import onnxcc
from harness.graphs import Graph

TERM = np.float32(0.7)


def check(terms, dynamic, flags):
    g, feeds, exact = Graph(), {}, []
    flat = np.full(terms, TERM)

    def given(*shape):
        """Has -1 for the long axis."""
        array = flat[: terms - terms % -np.prod(shape)].reshape(shape)
        name = g.input(
            [
                f"n{len(feeds)}" if dynamic and size == -1 else known
                for size, known in zip(shape, array.shape, strict=True)
            ]
        )
        feeds[name] = array
        return name, array.shape[shape.index(-1)]

    def expect(label, value, count, power=1):
        g.output(value, label)
        exact.append(count * float(TERM) ** power)

    def total(x, *axes):
        return g.node("ReduceSum", x, g.constant(axes))

    x, n = given(-1)
    expect("row", total(x, 0), n)
    expect("dot", g.node("MatMul", x, x), n, 2)
    expect(
        "running",
        g.node("Gather", g.node("CumSum", x, g.constant(0)), g.constant(-1)),
        n,
    )
    places = g.node("Cast", g.node("Less", x, g.constant(0, "f")), to=6)
    expect(
        "scatter",
        g.node("ScatterElements", g.constant([0], "f"), places, x, reduction="add"),
        n,
    )
    x, n = given(-1, 3)
    expect("columns", total(x, 0), n)
    places = g.node("Cast", g.node("Less", x, g.constant(0, "f")), to=7)
    rows = (
        g.constant([[0, 0, 0]], "f"),
        g.node("Gather", places, g.constant([0]), axis=1),
    )
    expect("rows", g.node("ScatterND", *rows, x, reduction="add"), n)
    expect("product", g.node("Gemm", x, x, transA=1), n, 2)
    x, n = given(-1, 2, 5)
    expect("short rows", total(x, 0, 2), n * 5)
    x, n = given(1, 2, -1, 100)
    expect("pool", g.node("GlobalAveragePool", x), 1)
    filters = g.node("Concat", x, x, axis=0)
    expect("convolution", g.node("Conv", x, filters), n * 200, 2)
    if not dynamic:
        x, n = given(1, -1)
        length = min(n, 1 << 20)
        x = g.node("Slice", x, *map(g.constant, ([0], [length], [1])))
        expect(
            "weights",
            g.node("MatMul", x, g.constant(flat[: 2 * length].reshape(-1, 2))),
            length,
            2,
        )
        expect("folded", total(g.constant(flat[:60000]), 0), 60000)

    session = onnxcc.InferenceSession(g.model(), flags=flags)
    for output, y, value in zip(
        session.get_outputs(), session.run(None, feeds), exact, strict=True
    ):
        np.testing.assert_allclose(y, value, 1e-4, err_msg=f"{output.name} {flags}")


check(10**8, True, [])
check(4_000_037, False, [])
check(4_000_037, True, ["-O0"])
