"""Proposals of convolutions, pooling and resizing."""

from typing import Any

import numpy as np

from fuzz.builder import Builder, Tensor, UnfitError


def pick_image(b: Builder, ranks: tuple[int, ...] = (3, 4, 4, 4, 5)) -> Tensor:
    x = b.pick("f", ranks, lambda t: t.dtype != np.float64)
    if not all(run[0].size for run in x.runs):
        raise UnfitError
    return x


def make_window(
    b: Builder, x: Tensor, dilates: bool = True, fits: bool = True
) -> dict[str, Any]:
    rank, is_plain = x.rank - 2, b.chance(0.5)
    kernel = (
        [b.one_of(1, 3, 3)] * rank
        if is_plain
        else [b.one_of(1, 2, 3, 4, 5, 7) for _ in range(rank)]
    )
    window: dict[str, Any] = {"kernel_shape": kernel}
    if not is_plain or b.chance(0.3):
        window["strides"] = [b.one_of(1, 2, 2, 3) for _ in kernel]
    if b.chance(0.15):
        window["auto_pad"] = b.one_of("SAME_UPPER", "SAME_LOWER", "VALID")
    else:
        window["pads"] = [
            k // 2 if is_plain else b.between(0, k - 1) for k in kernel * 2
        ]
        if dilates and not is_plain and b.chance(0.3):
            window["dilations"] = [b.between(1, 3) for _ in kernel]
    pads = window.get("pads", [0] * 2 * rank)
    for axis, (size, dilation) in enumerate(
        zip(kernel, window.get("dilations", [1] * rank), strict=True)
    ):
        if (
            fits
            and (size - 1) * dilation
            >= x.least(2 + axis) + pads[axis] + pads[rank + axis]
        ):
            raise UnfitError
    return window


def choose_groups(b: Builder, channels: int) -> int:
    divisors = [n for n in range(1, channels + 1) if channels % n == 0]
    return int(b.one_of(1, 1, 1, channels, b.random.choice(divisors)))


def convolve(b: Builder) -> None:
    x = pick_image(b)
    window, groups = make_window(b, x), choose_groups(b, x.fixed(1))
    depth = x.fixed(1) // groups
    filters = groups * (b.size() if groups == 1 else b.one_of(1, 1, 2, depth))
    shape = [filters, depth, *window["kernel_shape"]]
    weights = b.operand(shape, x.dtype, np.prod(shape[1:]) ** -0.5)
    b.add(
        "Conv",
        x,
        weights,
        b.operand([filters], x.dtype) if b.chance(0.6) else None,
        group=groups,
        **window,
    )


def convolve_widely(b: Builder) -> None:
    """Has the unit strides, constant weights and size that Winograd's form needs."""
    kernel = b.one_of([3, 3], [3, 3], [3, 3], [5, 5], [2, 3], [1, 5], [3], [5])
    channels, filters = (b.one_of(24, 32, 33, 48, 64) for _ in range(2))
    low, high = (12, 26) if kernel[1:] else (200, 500)
    sizes = [(b.between(low, high), b.between(low, high)) for _ in kernel]
    shape = [b.one_of(1, 1, 2), channels, *(s if b.is_dynamic else s[0] for s in sizes)]
    x = b.input(shape, b.float_type)
    for _ in range(b.one_of(1, 1, 2)):
        shape = [filters, x.fixed(1), *kernel]
        scale = float(np.prod(shape[1:]) ** -0.5)
        weights = b.constant(b.make_array(shape, x.dtype, scale), x.dtype)
        bias = b.operand([filters], x.dtype) if b.chance(0.5) else None
        pads = [k // 2 for k in kernel * 2] if b.chance(0.7) else None
        x = b.add("Conv", x, weights, bias, pads=pads)
        if b.chance(0.3):
            x = b.add("Relu", x)


def convolve_transposed(b: Builder) -> None:
    x = pick_image(b, (3, 4))
    window, groups = make_window(b, x, fits=False), choose_groups(b, x.fixed(1))
    # ONNX Runtime pads otherwise than the standard where the stride is larger.
    window.pop("auto_pad", None)
    filters = b.size(17) if groups == 1 else b.between(1, 2)
    weights = b.operand([x.fixed(1), filters, *window["kernel_shape"]], x.dtype, 0.2)
    if "strides" in window and b.chance(0.3):
        window["output_padding"] = [b.between(0, s - 1) for s in window["strides"]]
    bias = b.operand([filters * groups], x.dtype) if b.chance(0.5) else None
    b.add("ConvTranspose", x, weights, bias, group=groups, **window)


def expand_and_project(b: Builder) -> None:
    """Large enough to run as a chain."""
    wide, sizes = b.one_of(48, 56, 96), [b.between(60, 130) for _ in range(2)]
    x = b.input([b.extent(2), 8, *sizes], "float32")
    x = b.add("Relu", b.add("Conv", x, b.operand([wide, 8, 1, 1], x.dtype, 0.3)))
    window = make_window(b, x)
    x = b.add(
        "Conv",
        x,
        b.operand([wide, 1, *window["kernel_shape"]], x.dtype, 0.3),
        group=wide,
        **window,
    )
    b.add("Conv", x, b.operand([b.size(24), wide, 1, 1], x.dtype, 0.2))


def pool(b: Builder) -> None:
    x, name = pick_image(b), b.one_of("Max", "Max", "Average", "Average", "Lp")
    if b.chance(0.2):
        b.add(f"Global{name}Pool", x)
        return
    window = make_window(
        b, x, dilates=b.opset >= {"Max": 10, "Average": 19, "Lp": 18}[name]
    )
    if "auto_pad" in window and any(
        np.greater(window.get("strides", 1), window["kernel_shape"])
    ):
        # ONNX Runtime then pads by negative amounts.
        raise UnfitError
    if name != "Lp" and "pads" in window and b.opset >= 10:
        window["ceil_mode"] = b.one_of(None, None, 1)
    if name == "Average":
        window["count_include_pad"] = b.between(0, 1)
    b.add_many(1 + (name == "Max" and b.chance(0.15)), f"{name}Pool", x, **window)


def resize(b: Builder) -> None:
    x = pick_image(b, (4,))
    mode, scales = (
        b.one_of("nearest", "linear", "linear", "cubic"),
        [b.one_of(2.0, 2.0, 0.5, 1.5, 4.0) for _ in range(2)],
    )
    if b.opset < 11:
        b.add(
            "Resize" if b.opset == 10 else "Upsample",
            x,
            b.constant([1, 1, *scales], "float32"),
            mode=mode,
        )
        return
    transformation = b.one_of(
        "half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"
    )
    nearest = b.one_of(None, "floor", "ceil", "round_prefer_ceil")
    if mode == "nearest" and (transformation == "align_corners" or 1.5 in scales):
        # Positions then fall on ties, up to rounding.
        raise UnfitError
    if any(np.mod(np.multiply(x.shape[2:], np.array(scales)[:, None]), 1).ravel()):
        # ONNX Runtime then takes the ratio of the rounded sizes.
        raise UnfitError
    empty = b.constant([], "float32")
    b.add(
        "Resize",
        x,
        empty if b.opset < 13 else None,
        b.parameter([1, 1, *scales], "float32"),
        mode=mode,
        coordinate_transformation_mode=transformation,
        nearest_mode=nearest,
    )


PROPOSALS = {
    convolve: 12,
    convolve_widely: 1.5,
    convolve_transposed: 2,
    expand_and_project: 0.15,
    pool: 6,
    resize: 4,
}
