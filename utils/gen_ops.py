#!/usr/bin/env python3
"""Generates the typed ops of the ONNX dialect from the standard's schemas.

Each family of Families.toml gets a .td, a header and a source file. With
--check nothing is written, and the exit status says whether the committed files
are fresh.
"""

import argparse
import re
import sys
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from onnx import defs, helper

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = Path("include/onnxcc/Dialect/ONNX/Ops")
LIB = Path("lib/Dialect/ONNX/Ops")
REWRITES = Path("lib/Frontend/Legalize/Standard")

FAMILIES = {
    family: {kind: names.split() for kind, names in kinds.items()}
    for family, kinds in tomllib.loads(
        (ROOT / LIB.parent / "Families.toml").read_text()
    ).items()
}
PRIMITIVES = {name for f in FAMILIES.values() for name in f.get("primitives", [])}

HISTORY = defaultdict(list)
for version in defs.get_all_schemas_with_history():
    HISTORY[version.name].append(version)

# The ops that have a folder in Folders.cpp.
FOLDED = [
    "Add",
    "And",
    "BitwiseNot",
    "Cast",
    "Concat",
    "Div",
    "Expand",
    "Flatten",
    "Identity",
    "Max",
    "Mean",
    "Min",
    "Mul",
    "Neg",
    "Not",
    "Or",
    "Pad",
    "Reshape",
    "Slice",
    "Squeeze",
    "Sub",
    "Sum",
    "Transpose",
]

# XLA has these on bools, and convolutions on integers.
ON_BOOLS = [
    "ArgMax",
    "ArgMin",
    "Conv",
    "CumProd",
    "CumSum",
    "Greater",
    "GreaterOrEqual",
    "Less",
    "LessOrEqual",
    "MatMul",
    "Max",
    "MaxPool",
    "Min",
    "ReduceProd",
    "ReduceSum",
    "TopK",
]

# The set `Numbers` of Constraints.td.
NUMBERS = {"float16", "float", "double"} | {
    f"{sign}int{width}" for sign in ("", "u") for width in (8, 16, 32, 64)
}

ATTRIBUTE_TYPES = {
    "INT": "ONNX_Int",
    "FLOAT": "ONNX_Float",
    "STRING": "ONNX_String",
    "INTS": "ONNX_Ints",
    "FLOATS": "ONNX_Floats",
    "STRINGS": "ONNX_Strings",
    "TENSOR": "ONNX_TensorAttr",
    "TYPE_PROTO": "ONNX_TypeAttr",
}

Option = defs.OpSchema.FormalParameterOption


def current_schemas() -> dict[str, list[defs.OpSchema]]:
    """The newest version of each operator that has a typed op, by family."""
    schemas = {schema.name: schema for schema in defs.get_all_schemas()}
    families = {}
    for family, kinds in FAMILIES.items():
        names = sorted(name for listed in kinds.values() for name in listed)
        # Constant becomes onnx.constant, and a retired operator its successor.
        families[family] = [
            schema
            for schema in map(schemas.pop, names)
            if schema.name in PRIMITIVES
            or not (schema.deprecated or schema.name == "Constant")
        ]
    if schemas:
        sys.exit(f"Families.toml lacks {', '.join(sorted(schemas))}")
    return families


def attribute_kind(attribute: defs.OpSchema.Attribute) -> str:
    # onnx's stubs do not say that this is an enum.
    return str(attribute.type.name)  # type: ignore[attr-defined]


def attribute_type(attribute: defs.OpSchema.Attribute) -> str:
    kind = attribute_kind(attribute)
    base = ATTRIBUTE_TYPES[kind]
    if attribute.required:
        return base
    if kind in ("INTS", "FLOATS", "STRINGS"):
        return f'ONNX_Default<{base}, "{{}}">'
    if not attribute.default_value.name:
        return f"OptionalAttr<{base}>"
    value = helper.get_attribute_value(attribute.default_value)
    text = f'\\"{value.decode()}\\"' if kind == "STRING" else repr(value)
    return f'ONNX_Default<{base}, "{text}">'


def element_sets(schema: defs.OpSchema, names: set[str]) -> str:
    """Expansions use a primitive on numbers of any width, so it takes them all."""
    floats = {name for name in names if re.search("float|double", name)}
    integers = {name for name in names if "int" in name}
    sets = set()
    if schema.name in PRIMITIVES and not schema.domain:
        if len(floats) > 1:
            sets.add("floats")
            names = names - floats
        # What is left are indices, and the operands of integer products.
        is_number = floats or len(integers) > 2
        if is_number and (integers or schema.name in ON_BOOLS):
            sets |= {"integers", "bool"} if schema.name in ON_BOOLS else {"integers"}
            names = names - integers
    if names >= NUMBERS:
        sets.add("numbers")
        names = names - NUMBERS
    sets |= names
    if sets >= {"floats", "integers", "bool", "string", "complex64"}:
        sets = {"elements"}
    return f"[{', '.join(name.capitalize() for name in sorted(sets))}]"


def constraint(schema: defs.OpSchema, types: set[str]) -> str:
    kinds = {text.split("(")[0] for text in types}
    names = {re.findall(r"\w+", text)[-1] for text in types}
    if len(kinds) > 1 or kinds == {"optional"}:
        return "ONNX_AnyValue"
    if all(text.startswith("seq(map") for text in types):
        return "ONNX_Maps"
    kind = {"tensor": "Tensor", "seq": "Sequence", "map": "Map"}[kinds.pop()]
    return f"ONNX_{kind}Of<{element_sets(schema, names)}>"


def types_ever(
    schema: defs.OpSchema, parameter: defs.OpSchema.FormalParameter
) -> set[str]:
    """An op also stands for old nodes, of types that the standard has dropped since."""
    return set(parameter.types).union(
        *(
            old.types
            for version in HISTORY[schema.name]
            for old in (*version.inputs, *version.outputs)
            if (old.name, old.type_str) == (parameter.name, parameter.type_str)
        )
    )


def value_type(schema: defs.OpSchema, parameter: defs.OpSchema.FormalParameter) -> str:
    base = constraint(schema, types_ever(schema, parameter))
    if parameter.option == Option.Variadic:
        return f"Variadic<{base}>"
    return f"ONNX_OrNone<{base}>" if parameter.option == Option.Optional else base


def traits(schema: defs.OpSchema) -> Iterator[str]:
    if schema.name in FAMILIES["Random"]["primitives"] + FAMILIES["Random"]["others"]:
        yield "ONNX_DrawsRandomNumbers"
    has_graphs = any(attribute_kind(a) == "GRAPH" for a in schema.attributes.values())
    if has_graphs:
        yield "RecursiveMemoryEffects"
    for kind, parameters in (("Operand", schema.inputs), ("Result", schema.outputs)):
        last = parameters[-1] if parameters else None
        if last and last.option == Option.Variadic and not has_graphs:
            yield f"ONNX_Min{kind}s<{len(parameters) - 1 + last.min_arity}>"
    for variable in sorted(c.type_param_str for c in schema.type_constraints):
        operands, results = (
            {
                index: parameter.name
                for index, parameter in enumerate(parameters)
                if parameter.type_str == variable and parameter.is_homogeneous
            }
            for parameters in (schema.inputs, schema.outputs)
        )
        names = [*operands.values(), *results.values()]
        if len(names) > 1 or any(
            schema.inputs[index].option == Option.Variadic for index in operands
        ):
            yield f'ONNX_OneType<"{", ".join(names)}", {[*operands]}, {[*results]}>'


def summary(schema: defs.OpSchema) -> str:
    """What identifies the schema, and what it takes and gives."""
    inputs, outputs = (
        ", ".join(p.name + "..." * (p.option == Option.Variadic) for p in parameters)
        for parameters in (schema.inputs, schema.outputs)
    )
    return (
        f"{schema.name} of {schema.domain or 'ai.onnx'}, version "
        f"{schema.since_version}: ({inputs}) -> ({outputs})"
    )


def dag(field: str, head: str, items: list[str]) -> str:
    body = ",".join(f"\n    {item}" for item in items)
    return f"  let {field} = ({head}{body});\n" if items else ""


def op_definition(schema: defs.OpSchema) -> str:
    arguments = [f"{value_type(schema, p)}:${p.name}" for p in schema.inputs]
    regions = []
    for name, attribute in sorted(schema.attributes.items()):
        if attribute_kind(attribute) == "GRAPH":
            regions.append(f"SizedRegion<1>:${name}")
        else:
            arguments.append(f"{attribute_type(attribute)}:${name}")
    listed = ",".join(f"\n    {trait}" for trait in traits(schema))
    return (
        f'def ONNX_{schema.name}Op : ONNX_Operator<"{schema.name}", [{listed}]> {{\n'
        + f'  let summary = "{summary(schema)}";\n'
        + dag("arguments", "ins", arguments)
        + dag("results", "outs", [value_type(schema, p) for p in schema.outputs])
        + dag("regions", "region", regions)
        + "  let hasFolder = 1;\n" * (schema.name in FOLDED)
        + "}\n"
    )


def source_file(path: Path, title: str, body: str) -> tuple[Path, str]:
    rule = f"//==={'-' * 70}===//\n"
    banner = (
        f"//===- {path.name} - {title} ".ljust(75, "-") + "===//\n//\n"
        "// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception\n//\n"
        f"{rule}//\n// Generated by utils/gen_ops.py. Do not edit.\n//\n{rule}\n"
    )
    if path.suffix in (".h", ".td"):
        guard = f"ONNXCC_DIALECT_ONNX_OPS_{path.name.replace('.', '_').upper()}"
        body = f"#ifndef {guard}\n#define {guard}\n\n{body}\n#endif // {guard}\n"
    return path, banner + body


def family_files(
    family: str, schemas: list[defs.OpSchema]
) -> Iterator[tuple[Path, str]]:
    title = f"The {family} family of operators"
    stem = f"onnxcc/Dialect/ONNX/Ops/{family}"
    yield source_file(
        INCLUDE / f"{family}.td",
        title,
        'include "onnxcc/Dialect/ONNX/ONNXBase.td"\n\n'
        + "\n".join(map(op_definition, schemas)),
    )
    yield source_file(
        INCLUDE / f"{family}.h",
        title,
        '#include "onnxcc/Dialect/ONNX/ONNX.h"\n\n'
        f'#define GET_OP_CLASSES\n#include "{stem}.h.inc"\n',
    )
    yield source_file(
        LIB / f"{family}.cpp",
        title,
        "// Optimizing accessors costs more build time than it ever saves.\n"
        "#ifdef __clang__\n#pragma clang optimize off\n#endif\n\n"
        f'#include "{stem}.h"\n\n#include "../Registration.h"\n\n'
        f'#define GET_OP_CLASSES\n#include "{stem}.cpp.inc"\n\n'
        f"void onnxcc::onnx::register{family}Ops(mlir::Dialect &dialect) {{\n"
        f'  registerOps<\n#define GET_OP_LIST\n#include "{stem}.cpp.inc"\n'
        "      >(dialect);\n}\n",
    )


def generated_files() -> Iterator[tuple[Path, str]]:
    families = current_schemas()
    for family, schemas in families.items():
        yield from family_files(family, schemas)
    # All families, those with upgrades or expansions, and those with primitives.
    lists = {
        "OP_": list(families),
        "REWRITTEN_": [f for f in families if (ROOT / REWRITES / f"{f}.cpp").exists()],
        "LOWERED_": [f for f in families if "primitives" in FAMILIES[f]],
    }
    yield source_file(
        INCLUDE / "Families.def",
        "The families, and the elementwise operators",
        "\n".join(
            f"#ifdef ONNXCC_{kind}FAMILY\n"
            + "".join(f"ONNXCC_{kind}FAMILY({family})\n" for family in listed)
            + f"#undef ONNXCC_{kind}FAMILY\n#endif\n"
            for kind, listed in lists.items()
        )
        + "\n#ifdef ONNXCC_ELEMENTWISE\n"
        + "".join(f"ONNXCC_ELEMENTWISE({op.name})\n" for op in families["Elementwise"])
        + "#undef ONNXCC_ELEMENTWISE\n#endif\n",
    )
    yield (
        LIB / "Families.cmake",
        "# Generated by utils/gen_ops.py. Do not edit.\n"
        + "".join(
            f"set(ONNX_{kind}FAMILIES" + "".join(f"\n  {f}" for f in listed) + ")\n"
            for kind, listed in lists.items()
        ),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only compare")
    check = parser.parse_args().check
    stale = False
    for name, text in generated_files():
        path = ROOT / name
        if path.exists() and path.read_text() == text:
            continue
        if check:
            print(f"{name} is stale; run utils/gen_ops.py", file=sys.stderr)
            stale = True
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
