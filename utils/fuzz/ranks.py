"""Proposals whose ranks or rules depend on the sizes or the data of a call."""

import numpy as np
import onnx

from fuzz.builder import Builder, Tensor, UnfitError
from fuzz.movement import make_graph

# Each takes `v_`, of whichever rank, and gives a list that tells its shape too.
ENDINGS = (
    "r_ = Reshape(v_, all_)",
    "w_ = Transpose(v_)  r_ = Reshape(w_, all_)",
    "w_ = Mul(v_, v_)  u_ = Flatten<axis = 0>(w_)  r_ = Reshape(u_, all_)",
    "w_ = Shape(v_)  u_ = CastLike(w_, X)  f_ = Reshape(v_, all_)  r_ = Concat<axis = 0>(u_, f_)",
)


def add_steps(b: Builder, steps: str, x: Tensor, y: Tensor) -> None:
    """Adds the nodes that make `v_`, and an ending. A tensor of the builder has one
    rank, so ONNX Runtime evaluates them together, as a branch."""
    if b.opset < 13:
        raise UnfitError
    lists = {"all": -1, "zero": 0, "one": 1}
    constants = "".join(
        f"{n}_ = Constant<value = int64[1] {{{v}}}>() " for n, v in lists.items()
    )
    graph = make_graph(
        b, f"g () => (T r_) {{ {constants} {steps} {b.one_of(*ENDINGS)} }}", x, y
    )
    result = b.add_many(
        1,
        "If",
        b.constant(True, "bool"),
        outer=[x, y],
        then_branch=graph,
        else_branch=graph,
    )[0]
    if b.chance(0.8):
        del b.graph.node[-1]
        b.graph.node.extend(graph.node)
        b.graph.node.append(
            onnx.helper.make_node("Identity", [graph.output[0].name], [result.name])
        )


def make_units(b: Builder) -> Tensor:
    """An input with axes that have extent 1 in only one of the runs."""
    shape = [
        b.one_of((1, 3), (4, 1), (1, 1), (2, 2), (2, 5)) for _ in range(b.between(1, 3))
    ]
    return b.input(shape, b.one_of("float32", "int32"))


def squeeze_all(b: Builder) -> None:
    x = make_units(b)
    found = (
        "c_ = Greater(X, Y)  p_ = NonZero(c_)  s_ = Squeeze(p_)  v_ = CastLike(s_, X)"
    )
    add_steps(b, b.one_of("v_ = Squeeze(X)", found), x, b.operand(x.shape, x.dtype))


def branch_on_size(b: Builder) -> None:
    x = make_units(b)
    other = b.one_of("Identity(X)", "Unsqueeze(X, zero_)", "Concat<axis = 0>(X, X)")
    steps = f"""s_ = Shape(X)  n_ = Gather(s_, zero_)  c_ = Equal(n_, one_)
        v_ = If(c_) <then_branch = g () => (T a_) {{ a_ = Squeeze(X, zero_) }},
                     else_branch = g () => (T b_) {{ b_ = {other} }}>"""
    add_steps(b, steps, x, x)


def branch_on_data(b: Builder) -> None:
    x = b.pick("fi", range(1, 4), lambda t: t.dtype.itemsize == 4)
    steps = """v_ = If(Y) <then_branch = g () => (T a_) { a_ = Unsqueeze(X, all_) },
                           else_branch = g () => (T b_) { b_ = Neg(X) }>"""
    add_steps(b, steps, x, b.feed([np.array(b.chance(0.5)) for _ in range(2)]))


def accumulate(b: Builder) -> None:
    """The state starts as a scalar."""
    x = make_units(b)
    steps = """e_ = Reshape(X, all_)  k_ = Squeeze(zero_)  z_ = Gather(e_, k_)
        v_ = Loop(Y, "", z_) <body = g (int64 i_, bool c_, T s_) => (bool d_, T n_) {
            d_ = Identity(c_)  n_ = Add(s_, X) }>"""
    add_steps(b, steps, x, b.feed([np.array(b.between(0, 3)) for _ in range(2)]))


def slice_to_one(b: Builder) -> None:
    """The bound is a list of one, unless the input is empty."""
    x = b.pick("fi", range(1, 4), lambda t: t.dtype.itemsize == 4)
    ends = b.feed([b.rng.integers(1, 9, count) for count in (2, 3)])
    add_steps(b, "e_ = Slice(Y, zero_, one_)  v_ = Slice(X, zero_, e_)", x, ends)


def reshape_to_zero(b: Builder) -> None:
    """A computed 0 copies the extent at its place."""
    x, other = (
        b.input([(2, 4), (3, 2), 2], "float32"),
        b.input([b.one_of((0, 4), (2, 0))], "float32"),
    )
    b.add(
        "Reshape", x, b.add("Concat", b.add("Shape", other), b.constant([-1]), axis=0)
    )


def concat_empty(b: Builder) -> None:
    """The other extents of an empty input do not count."""
    x = b.pick(ranks=range(2, 5))
    axis, odd = b.random.sample(range(x.rank), 2)
    shape = x.shape
    shape[axis], shape[odd] = (0, 0), (shape[odd][0], b.size(9))
    if not all(run[0].size for run in x.runs):
        raise UnfitError
    b.add("Concat", *b.random.sample([x, b.input(shape, x.dtype)], 2), axis=axis)


def crop_past_end(b: Builder) -> None:
    x = b.input([b.one_of((2, 7), (7, 2), (2, 2)), b.size(9)], "float32")
    b.add("Pad", x, b.parameter(b.one_of([-3, 0, 4, 0], [4, 1, -3, 0])))


PROPOSALS = {
    squeeze_all: 0.3,
    branch_on_size: 0.3,
    branch_on_data: 0.2,
    accumulate: 0.2,
    slice_to_one: 0.1,
    reshape_to_zero: 0.2,
    concat_empty: 0.2,
    crop_past_end: 0.1,
}
