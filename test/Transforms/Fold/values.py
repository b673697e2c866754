"""Folded tensors equal NumPy's, at sizes that span many blocks and tiles."""

# RUN: %python %s

import itertools
import re
import subprocess

import ml_dtypes
import numpy as np

TYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}
FLOATS = ["f16", "bf16", "f32", "f64"]
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}
random = np.random.default_rng(0)
np.seterr(all="ignore")
functions, blobs, cases = [], [], []


def tensor(array):
    return f"tensor<{'x'.join([*map(str, array.shape), NAMES[array.dtype]])}>"


def add(body, inputs, expected, maps=None, loops="i", reductions="", rtol=0):
    """Adds a generic whose body computes %r from %a, %b, %c and %out."""
    element, result = NAMES[expected.dtype], tensor(expected)
    names = "abc"[: len(inputs)]
    lines = [f"func.func @f{len(cases)}() -> {result} {{"]
    for name, array in zip(names, inputs, strict=True):
        key = f"input{len(blobs)}"
        blobs.append(f'{key}: "0x08000000{array.tobytes().hex()}"')
        lines.append(f"%in_{name} = arith.constant dense_resource<{key}>")
        lines.append(f": {tensor(array)}")
    maps = maps or ["i"] * (len(inputs) + 1)
    counters = ", ".join(loops + reductions)
    affine = ", ".join(f"affine_map<({counters}) -> ({map})>" for map in maps)
    kinds = ", ".join(['"parallel"'] * len(loops) + ['"reduction"'] * len(reductions))
    lines.append(f"%init = tensor.empty() : {result}")
    if reductions:
        lines.append(f"%zero = arith.constant 0 : {element}")
        lines.append(f"%fill = linalg.fill ins(%zero : {element})")
        lines.append(f"outs(%init : {result}) -> {result}")
    arguments = "".join(
        f"%{n}: {NAMES[a.dtype]}, " for n, a in zip(names, inputs, strict=True)
    )
    lines.append(f"""
      %0 = linalg.generic {{indexing_maps = [{affine}], iterator_types = [{kinds}]}}
          ins({", ".join("%in_" + n for n in names)} : {", ".join(map(tensor, inputs))})
          outs({"%fill" if reductions else "%init"} : {result}) {{
      ^bb0({arguments}%out: {element}):
        {body}
        linalg.yield {"%r" if body else "%a"} : {element}
      }} -> {result}
      return %0 : {result}
    }}""")
    functions.append("\n".join(lines))
    cases.append((body or maps, expected, rtol))


def apply(op, function, *inputs, rtol=0):
    operands = ", ".join("%" + name for name in "abc"[: len(inputs)])
    body = f"%r = {op} {operands} : {NAMES[inputs[-1].dtype]}"
    add(body, inputs, function(*inputs), rtol=rtol)


def convert(op, array, target, expected=None):
    body = f"%r = arith.{op} %a : {NAMES[array.dtype]} to {target}"
    add(body, [array], (array if expected is None else expected).astype(TYPES[target]))


def any_bits(name, shape=1100):
    size = np.prod(shape) * np.dtype(TYPES[name]).itemsize
    return np.frombuffer(random.bytes(size), TYPES[name]).reshape(shape)


def unsigned(array):
    return array.view(f"u{array.itemsize}")


def on_unsigned(function):
    def wrapped(a, b):
        result = function(unsigned(a), unsigned(b))
        return result if result.dtype == bool else result.view(a.dtype)

    return wrapped


ORDERS = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}

for name in ["i8", "i16", "i32", "i64"]:
    a, b = any_bits(name), any_bits(name)
    b = np.where((b == 0) | (b == -1), 3, b).astype(a.dtype)
    for op, function in {
        "addi": np.add,
        "subi": np.subtract,
        "muli": np.multiply,
        "divsi": lambda a, b: (a - np.fmod(a, b)) // b,
        "floordivsi": np.floor_divide,
        "ceildivsi": lambda a, b: a // b + (a % b != 0),
        "remsi": np.fmod,
        "divui": on_unsigned(np.floor_divide),
        "remui": on_unsigned(np.mod),
        "andi": np.bitwise_and,
        "ori": np.bitwise_or,
        "xori": np.bitwise_xor,
        "maxsi": np.maximum,
        "minsi": np.minimum,
        "maxui": on_unsigned(np.maximum),
        "minui": on_unsigned(np.minimum),
    }.items():
        apply(f"arith.{op}", function, a, b)
    for order, function in ORDERS.items():
        apply(f"arith.cmpi s{order},", function, a, b)
        apply(f"arith.cmpi u{order},", on_unsigned(function), a, b)
    shift = b & (8 * b.itemsize - 1)
    apply("arith.shli", np.left_shift, a, shift)
    apply("arith.shrsi", np.right_shift, a, shift)
    apply("arith.shrui", on_unsigned(np.right_shift), a, shift)
    apply("math.ipowi", np.power, a, shift)
    apply("math.absi", np.abs, a)
    apply("arith.select", np.where, a > b // 2, a, b)
    convert("sitofp", a, "f32")
    convert("uitofp", a, "f64", unsigned(a))

convert("extsi", any_bits("i8"), "i64")
convert("trunci", any_bits("i64"), "i16")
convert("fptosi", random.uniform(-128.9, 127.9, 1000), "i8")

special = np.array([0, -0.0, 1, -1, 0.5, 2.5, np.inf, -np.inf, np.nan])
pairs = np.array(list(itertools.product(special, special))).T
for name in FLOATS:
    a, b = (np.concatenate([any_bits(name), p.astype(TYPES[name])]) for p in pairs)
    for op, function in {
        "arith.addf": np.add,
        "arith.subf": np.subtract,
        "arith.mulf": np.multiply,
        "arith.divf": np.divide,
        "arith.remf": np.fmod,
        "arith.maximumf": np.maximum,
        "arith.minimumf": np.minimum,
        "arith.cmpf oeq,": np.equal,
        "arith.cmpf une,": np.not_equal,
        **{f"arith.cmpf o{order},": function for order, function in ORDERS.items()},
    }.items():
        apply(op, function, a, b)
    for op in ["sqrt", "floor", "ceil", "trunc", "isnan", "isinf"]:
        apply(f"math.{op}", getattr(np, op), a)
    apply("math.roundeven", np.rint, a)

x = random.uniform(0.1, 0.9, 100)
for op in [
    "exp",
    "expm1",
    "log",
    "log1p",
    "sin",
    "cos",
    "tan",
    "sinh",
    "cosh",
    "tanh",
    "asin",
    "acos",
    "atan",
    "asinh",
]:
    apply(f"math.{op}", getattr(np, re.sub("^a", "arc", op)), x, rtol=1e-14)

# Every 16-bit float, and every tie between two of them with its neighbours.
for name in ["f16", "bf16"]:
    every = np.arange(2**16, dtype=np.uint16).view(TYPES[name])
    convert("extf", every, "f32")
    ties = every[:-1].astype(np.float32) / 2 + every[1:].astype(np.float32) / 2
    for toward in [ties, np.float32(-np.inf), np.float32(np.inf)]:
        convert("truncf", np.nextafter(ties, toward), name)
convert("truncf", np.array([65519.9, 65520, 1e9] * 30, np.float32), "f16")

for name, shape in [("i8", (70, 3, 410)), ("f16", (9, 1, 700)), ("i64", (33, 65, 7))]:
    x = any_bits(name, shape)
    for order in itertools.permutations(range(3)):
        maps = ["i, j, k", ", ".join("ijk"[axis] for axis in order)]
        add("", [x], x.transpose(order), maps, "ijk")

# A strided, reversed convolution.
x, w = any_bits("i32", (5, 701)), any_bits("i32", (4, 5, 3))
windows = np.lib.stride_tricks.sliding_window_view(x, 3, axis=1)[:, ::2, ::-1]
body = "%p = arith.muli %a, %b : i32\n%r = arith.addi %p, %out : i32"
maps = ["c, 2 * i - k + 2", "m, c, k", "i, m"]
add(body, [x, w], np.einsum("cik,mck->im", windows, w), maps, "mi", "ck")

resources = f"{{-# dialect_resources: {{builtin: {{{', '.join(blobs)}}}}} #-}}"
output = subprocess.check_output(
    ["onnx-opt", "--fold-constants"],
    input="\n".join([*functions, resources]),
    text=True,
)
assert "linalg.generic" not in output
data = dict(re.findall(r'(\w+): "0x.{8}(\w*)"', output))
results = re.findall(r"dense_resource<(\w+)>", output)
for key, (label, expected, rtol) in zip(results, cases, strict=True):
    actual = np.frombuffer(bytes.fromhex(data[key]), expected.dtype)
    expected = expected.ravel()
    if NAMES[expected.dtype] in FLOATS:
        actual, expected = actual.astype(float), expected.astype(float)
        np.testing.assert_allclose(actual, expected, rtol, err_msg=str(label))
    else:
        np.testing.assert_array_equal(actual, expected, str(label))
