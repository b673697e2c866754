"""Proposals of nodes that move elements, and of control flow."""

import re

import numpy as np
import onnx
from onnx import helper

from fuzz.arithmetic import some_axes, some_axis
from fuzz.builder import Builder, Tensor, UnfitError


def transpose(b: Builder) -> None:
    x = b.pick(ranks=range(2, 7))
    b.add(
        "Transpose",
        x,
        perm=b.random.sample(range(x.rank), x.rank) if b.chance(0.9) else None,
    )


def reshape(b: Builder) -> None:
    x = b.pick(ranks=range(1, 7))
    axis = b.between(0, x.rank - 1)
    if b.chance(0.2):
        b.add("Flatten", x, axis=axis)
    elif b.chance(0.5):
        size = x.fixed(axis)
        part = b.random.choice([n for n in range(1, size + 1) if size % n == 0])
        parts = [*[0] * axis, part, size // part]
        if axis + 1 < x.rank:
            parts += [x.fixed(n) for n in range(axis + 1, x.rank - 1)] + [-1]
        b.add("Reshape", x, b.parameter(parts))
    else:
        # As exporters do, from the tensor's own shape.
        kept = b.random.sample(range(x.rank), b.between(0, x.rank - 1))
        sizes = b.add("Gather", b.add("Shape", x), b.constant(kept))
        pieces = b.random.sample([sizes, b.constant([-1])], 2)
        b.add("Reshape", x, b.add("Concat", *pieces, axis=0))


def change_units(b: Builder) -> None:
    x = b.pick()
    units = [axis for axis, size in enumerate(x.shape) if size == (1, 1)]
    if units and b.chance(0.6):
        b.add_with(
            "Squeeze", x, 13, {"axes": b.random.sample(units, b.between(1, len(units)))}
        )
    else:
        b.add_with("Unsqueeze", x, 13, {"axes": [b.between(0, x.rank)]})


def repeat(b: Builder) -> None:
    x = b.pick(ranks=range(5))
    if b.chance(0.5):
        b.add("Tile", x, b.parameter([b.one_of(1, 1, 2, 3) for _ in x.shape]))
    else:
        sizes = [b.size(9) if size == (1, 1) else 1 for size in x.shape]
        b.add("Expand", x, b.parameter([b.size(3)] * b.between(0, 1) + sizes))


def cut(b: Builder) -> None:
    x = b.pick(ranks=range(1, 7))
    axes = some_axes(b, x)
    starts = [b.between(-x.least(axis) - 1, x.least(axis) // 2) for axis in axes]
    ends = [
        b.one_of(2**63 - 1, 2**31, -1, b.between(1, x.least(axis) + 2)) for axis in axes
    ]
    if b.opset < 10:
        b.add("Slice", x, starts=starts, ends=ends, axes=axes)
        return
    steps = [b.one_of(1, 1, 1, 2, 3, -1, -2) for _ in axes]
    for n, step in enumerate(steps):
        if step < 0:
            starts[n], ends[n] = (
                b.one_of(-1, 1000, x.least(axes[n]) // 2),
                b.one_of(-(2**62), 0),
            )
    b.add(
        "Slice",
        x,
        b.parameter(starts),
        b.parameter(ends),
        b.constant(axes),
        b.parameter(steps),
    )


def concat(b: Builder) -> None:
    x = b.pick(ranks=range(1, 7))
    axis, parts = some_axis(b, x), [x]
    for _ in range(b.between(1, 3)):
        shape = x.shape
        if b.chance(0.5):
            shape[axis] = b.extent(17)
        parts.append(b.operand(shape, x.dtype))
    b.add("Concat", *b.random.sample(parts, len(parts)), axis=axis)


def split(b: Builder) -> None:
    x = b.pick(ranks=range(1, 7))
    axis = some_axis(b, x)
    first = b.between(1, x.fixed(axis) - 1)
    sizes = [first, x.fixed(axis) - first]
    if b.opset >= 18 and b.chance(0.4):
        b.add_many(2, "Split", x, axis=axis, num_outputs=2)
    elif b.opset >= 13:
        b.add_many(2, "Split", x, b.parameter(sizes), axis=axis)
    else:
        b.add_many(2, "Split", x, axis=axis, split=sizes)


def pad(b: Builder) -> None:
    x = b.pick("fiu", range(1, 6))
    mode = b.one_of(
        "constant", "constant", "reflect", "edge", "wrap" if b.opset >= 19 else "edge"
    )
    low = -1 if mode == "constant" and b.chance(0.2) else 0
    if not all(run[0].size for run in x.runs):
        raise UnfitError
    pads = [
        b.between(low * (x.least(n) > 2), min(3, x.least(n) - 1)) * b.chance(0.6)
        for n in [*range(x.rank)] * 2
    ]
    if b.opset < 11:
        b.add("Pad", x, mode=mode, pads=pads, value=b.one_of(None, 2.0))
    else:
        b.add(
            "Pad",
            x,
            b.parameter(pads),
            b.operand([], x.dtype) if b.chance(0.4) else None,
            mode=mode,
        )


def make_indices(b: Builder, size: int, shape: list[int]) -> Tensor:
    if size == 0:
        raise UnfitError
    return b.parameter(
        b.rng.integers(-size if b.opset >= 11 else 0, size, shape),
        b.one_of("int64", "int64", "int32"),
    )


def gather(b: Builder) -> None:
    x = b.pick(ranks=range(1, 6))
    axis = some_axis(b, x)
    if b.chance(0.6):
        shape = [b.size(17) for _ in range(b.between(0, 2))]
        b.add("Gather", x, make_indices(b, x.least(axis), shape), axis=axis)
    elif b.chance(0.5):
        shape = [b.between(1, x.least(n)) for n in range(x.rank)]
        b.add("GatherElements", x, make_indices(b, x.least(axis), shape), axis=axis)
    else:
        length = b.between(1, x.rank)
        b.add(
            "GatherND",
            x,
            make_indices(b, min(map(x.least, range(length))), [b.size(9), length]),
        )


def scatter(b: Builder) -> None:
    x = b.pick("fi", range(1, 5))
    axis = some_axis(b, x)
    shape = [b.between(1, x.least(n)) for n in range(x.rank)]
    reduction = b.one_of("add", "mul", "max", "min")
    b.add(
        "ScatterElements",
        x,
        make_indices(b, x.least(axis), shape),
        b.operand(shape, x.dtype),
        axis=axis,
        reduction=reduction,
    )


def rearrange(b: Builder) -> None:
    x = b.pick(ranks=[4])
    if b.chance(0.3):
        b.add("Trilu", x, b.parameter(b.between(-3, 3)), upper=b.between(0, 1))
    elif b.chance(0.5):
        b.add("DepthToSpace", x, blocksize=2, mode=b.one_of(None, "CRD"))
    else:
        b.add("SpaceToDepth", x, blocksize=2)


def find(b: Builder) -> None:
    """The size of the result depends on the data."""
    x = b.pick(ranks=range(1, 4))
    axis = some_axis(b, x)
    if b.chance(0.3):
        b.add("NonZero", x)
    else:
        b.add("Compress", x, b.input([x.shape[axis]], "bool"), axis=axis)


def make_graph(b: Builder, text: str, x: Tensor, y: Tensor) -> onnx.GraphProto:
    """In `text`, T is the element type, and X and Y come from outside."""
    code = helper.np_dtype_to_tensor_dtype(x.dtype)
    element = f"{onnx.TensorProto.DataType.Name(code).lower()}[]"
    text = re.sub(r"_\b", f"_{next(b.numbers)}", text).replace("T ", f"{element} ")
    return onnx.parser.parse_graph(text.replace("X", x.name).replace("Y", y.name))


def branch(b: Builder) -> None:
    x = b.pick("fi", range(1, 5))
    y, condition = (
        b.operand(x.shape, x.dtype),
        b.feed([np.array(b.chance(0.5)) for _ in range(2)]),
    )
    steps = ["Add(X, Y)", "Mul(X, X)", "Identity(Y)", "Concat<axis = 0>(Y, X)"]
    graphs = [
        make_graph(b, f"g () => (T r_) {{ r_ = {b.random.choice(steps)} }}", x, y)
        for _ in range(2)
    ]
    b.add_many(
        1, "If", condition, outer=[x, y], then_branch=graphs[0], else_branch=graphs[1]
    )


def loop(b: Builder) -> None:
    x = b.pick("fi", range(1, 4))
    y, count = b.operand(x.shape, x.dtype), b.parameter(b.between(1, 4))
    step = b.one_of(
        "Add(s_, Y)", "Sub(X, s_)", "Identity(Y)", "Concat<axis = 0>(s_, Y)"
    )
    text = f"""g (int64 i_, bool c_, T s_) => (bool d_, T n_, T o_) {{
        d_ = Identity(c_)  n_ = {step}  o_ = {"Neg(X)" if "Concat" in step else "Neg(s_)"} }}"""
    b.add_many(
        2,
        "Loop",
        count,
        b.constant(True, "bool"),
        x,
        outer=[x, y],
        body=make_graph(b, text, x, y),
    )


PROPOSALS = {
    transpose: 8,
    reshape: 7,
    change_units: 3,
    repeat: 3,
    cut: 5,
    concat: 6,
    split: 2,
    pad: 4,
    gather: 4,
    scatter: 1,
    rearrange: 2,
    find: 1,
    branch: 1,
    loop: 1,
}
