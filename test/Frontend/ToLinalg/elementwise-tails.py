"""Each function over the whole range of its type: tuned, at -O0 and folded."""

# REQUIRES: python-package
# RUN: %python %s

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import numpy as np
import onnx
from jax import lax
from onnx import numpy_helper
from scipy import special

import onnxcc
from harness import payloads
from harness.graphs import Graph
from harness.kernels import runnable_cpus

np.seterr(all="ignore")
jax.config.update("jax_enable_x64", True)
M = "com.microsoft."


@dataclass
class Case:
    # Makes the result from a graph and its operands, or is a function of JAX's.
    build: Callable
    exact: Callable
    ulps: float = 2
    # The formula rounds an argument: the operand may be off by so many ulp.
    drift: float = 0
    # Whether the sign of a zero is checked, at an operand of zero.
    is_signed: bool = True
    operands: int = 1


def op(name, **attributes):
    return lambda graph, *x: graph.node(name, *x, **attributes)


def power(exponent):
    return lambda g, x: g.node("Pow", x, g.node("CastLike", g.constant(exponent), x))


def beside_zero(name, **attributes):
    """The first result for the rows [x, 0]."""

    def build(g, x):
        column = g.node("Unsqueeze", x, g.constant([1]))
        y = g.node(name, g.node("Pad", column, g.constant([0, 0, 0, 1])), **attributes)
        return g.node("Gather", y, g.constant(0), axis=1)

    return build


def sigmoid(x):
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def softplus(x):
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def gelu(x):
    return x / 2 * np.vectorize(math.erfc)(x * -np.sqrt(0.5))


def tanh_gelu(x):
    return x * sigmoid(np.sqrt(8 / np.pi) * (x + 0.044715 * x**3))


def elu(x):
    return np.where(x < 0, np.expm1(x), x)


def selu(x):
    return (
        1.05070102214813232421875
        * np.where(x < 0, 1.67326319217681884765625, 1)
        * elu(x)
    )


def softmax(x):
    return np.where(x == np.inf, np.nan, sigmoid(x))


ONNX = {
    name: Case(op(name), getattr(np, name.lower()))
    for name in [
        "Abs",
        "Ceil",
        "Cos",
        "Cosh",
        "Exp",
        "Floor",
        "Log",
        "Reciprocal",
        "Round",
        "Sin",
        "Sinh",
        "Sqrt",
        "Tan",
    ]
}
ONNX |= {
    f"A{name}": Case(op(f"A{name}"), getattr(np, f"arc{name}"))
    for name in ["cos", "cosh", "sin", "sinh", "tan", "tanh"]
}
ONNX |= {
    f"Pow {y}": Case(power(y), lambda x, y=y: np.power(x, np.full_like(x, y)), 3)
    for y in (-1.0, -0.5, 0.5, 2.0, 3.0, 4.0, 7.0)
}
ONNX |= {
    "Erf": Case(op("Erf"), special.erf, 5),
    "Tanh": Case(op("Tanh"), np.tanh, 5),
    "Sigmoid": Case(op("Sigmoid"), sigmoid, 4),
    "Softplus": Case(op("Softplus"), softplus, 4),
    "Softsign": Case(op("Softsign"), lambda x: x / (1 + np.abs(x))),
    "Elu": Case(op("Elu"), elu),
    "Selu": Case(op("Selu"), selu, 4),
    "Mish": Case(op("Mish"), lambda x: x * np.tanh(softplus(x)), 8, 1),
    "Swish": Case(op("Swish"), lambda x: x * sigmoid(x), 4, 1),
    "HardSwish": Case(op("HardSwish"), lambda x: x * np.clip(x / 6 + 0.5, 0, 1), 2, 1),
    "Gelu": Case(op("Gelu"), gelu, 6, 2),
    "Gelu tanh": Case(op("Gelu", approximate="tanh"), tanh_gelu, 4, 2),
    "HardSigmoid": Case(
        op("HardSigmoid", alpha=0.25), lambda x: np.clip(x / 4 + 0.5, 0, 1)
    ),
    "LogSoftmax": Case(
        beside_zero("LogSoftmax"),
        lambda x: np.where(x == np.inf, np.nan, -softplus(-x)),
        4,
        is_signed=False,
    ),
    "Softmax": Case(beside_zero("Softmax"), softmax, 4),
    "Pow": Case(op("Pow"), np.power, operands=2),
    "Div": Case(op("Div"), np.divide, 1, operands=2),
    "Mod": Case(op("Mod", fmod=1), np.fmod, 0, operands=2),
}
# It takes no other type than float.
CELU = {
    "Celu": Case(
        op("Celu", alpha=1.5), lambda x: 1.5 * elu(x / 1.5), 4, is_signed=False
    )
}
VENDOR = {
    M + "Gelu": Case(op(M + "Gelu"), gelu, 6, 2),
    M + "FastGelu": Case(op(M + "FastGelu"), tanh_gelu, 4, 2),
    M + "QuickGelu": Case(
        op(M + "QuickGelu", alpha=1.75), lambda x: x * sigmoid(1.75 * x), 4, 1
    ),
}
XLA = {
    "expm1": Case(lax.expm1, np.expm1, 4),
    "log1p": Case(lax.log1p, np.log1p, 4),
    "cbrt": Case(lax.cbrt, np.cbrt),
    "exp2": Case(lax.exp2, np.exp2, 2, 1),
    "rsqrt": Case(lax.rsqrt, lambda x: 1 / np.sqrt(x)),
    "erf": Case(lax.erf, special.erf, 5),
    "round": Case(lax.round, lambda x: np.trunc(x) + np.trunc(2 * np.modf(x)[0]), 0),
    "atan2": Case(lax.atan2, np.arctan2, 3, operands=2),
}


def make_operands(dtype):
    """Every scale, the stretches where results underflow, and all pairs of edges."""
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    edges = np.array(
        [0, info.smallest_subnormal, info.tiny, 0.5, 1, 3, info.max, np.inf, np.nan]
    )
    edges = np.concatenate([edges, -edges])
    end = 1.1 * np.log(float(info.smallest_subnormal))
    spans = [
        np.linspace(-limit, limit, 3001) for limit in (1.1, np.sqrt(-2 * end), -end)
    ]
    x = np.concatenate([np.frombuffer(rng.bytes(4000 * info.bits // 8), dtype), *spans])
    # Signalling NaNs become quiet.
    x = np.where(np.isnan(x), np.nan, x)
    pairs = np.meshgrid(edges, edges)
    return [
        np.append(a, b).astype(dtype)
        for a, b in zip(pairs, (x, rng.permutation(x)), strict=True)
    ]


def describe_error(case, found, operands):
    info = np.finfo(found.dtype)
    x, *others = (a.astype(float) for a in operands[: case.operands])
    exact = case.exact(x, *others)
    rounded = exact.astype(found.dtype)
    ulp = np.spacing(np.minimum(np.abs(rounded), info.max / 2)).astype(float)
    ulp[np.abs(rounded) >= 2.0 ** (info.maxexp - 1)] *= 2
    # Halves are computed as floats. For doubles the reference rounds too.
    allowed = ulp * {16: 0.51, 32: case.ulps, 64: 2 * case.ulps}[info.bits]
    if case.drift and info.bits > 16:
        moved = case.exact(x * (1 - case.drift * info.bits / 32 * float(info.eps)))
        # A subnormal factor has lost bits before it is multiplied by x.
        lost = np.minimum(np.abs(x), -info.minexp) * float(info.smallest_subnormal)
        allowed += np.abs(moved - exact) + lost
    right = (found == rounded) | (np.isnan(found) & np.isnan(exact))
    right |= np.abs(found - exact) <= np.where(np.isfinite(rounded), allowed, -1)
    if info.bits < 64:
        # Masked scores, among others.
        right &= (exact != 0) | (found == 0)
    if case.is_signed:
        right &= (x != 0) | (exact != 0) | (np.signbit(found) == np.signbit(exact))
    if right.all():
        return None
    at = np.argmax(
        np.where(right, -1, np.nan_to_num(np.abs(found - exact) / allowed, nan=9))
    )
    given = [float(a[at]) for a in (x, *others)]
    return f"{(~right).sum()} wrong: {found[at]} at {given}, expected {exact[at]}"


def make_onnx(cases, operands):
    graph = Graph(24)
    x = [graph.input(a.shape, a.dtype) for a in operands]
    for case in cases.values():
        graph.output(case.build(graph, *x[: case.operands]))
    return graph.model()


def make_xla(cases, operands):
    feeds = dict(zip("xy", operands, strict=True))
    exported = payloads.export(
        lambda *x: [case.build(*x[: case.operands]) for case in cases.values()],
        feeds,
        {},
    )
    return payloads.wrap(exported, list(feeds), list(cases))


def sweep(make, cases, dtype):
    operands = make_operands(dtype)
    model = make(cases, operands)
    feeds = {x.name: a for x, a in zip(model.graph.input, operands, strict=True)}
    folded = onnx.ModelProto()
    folded.CopyFrom(model)
    del folded.graph.input[:]
    folded.graph.initializer.extend(
        numpy_helper.from_array(a, n) for n, a in feeds.items()
    )
    cpus = runnable_cpus() if dtype == "float32" else ["native"]
    builds = [
        (model, flag, feeds) for flag in ["-O0", *(f"--cpu={cpu}" for cpu in cpus)]
    ]
    for source, flag, given in [*builds, (folded, "--cpu=native", {})]:
        results = onnxcc.InferenceSession(source, flags=[flag]).run(None, given)
        for (name, case), found in zip(cases.items(), results, strict=True):
            if text := describe_error(case, found, operands):
                yield f"{name} of {dtype}, {flag if given else 'folded'}: {text}"


problems = [
    *sweep(make_onnx, ONNX | VENDOR | CELU, "float32"),
    *sweep(make_onnx, ONNX | VENDOR, "float16"),
    *sweep(make_onnx, ONNX, "float64"),
    *sweep(make_xla, XLA, "float32"),
    *sweep(make_xla, XLA, "float64"),
]
assert not problems, "\n".join(problems)

# Where a series would hand over to exp(x) - 1, beside JAX's own results.
feeds = {"x": np.float32([-0.13194066, 0.15])}
model = payloads.wrap(payloads.export(lax.expm1, feeds, {}), ["x"], ["y"])
found = onnxcc.InferenceSession(model).run(None, feeds)
np.testing.assert_allclose(found, payloads.evaluate(lax.expm1, feeds), rtol=6e-7)
