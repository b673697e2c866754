# A family's name stands for the same operators in Families.toml, the ODS files, the
# legalizer, the shape rules and the lowerings, and the tests are named after it.
# RUN: onnx-opt --print-operators /dev/null -o /dev/null | %python %s %root
import re
import sys
import tomllib
from pathlib import Path

root = Path(sys.argv[1])
listed = tomllib.loads((root / "lib/Dialect/ONNX/Families.toml").read_text())
primitives = {f: set(k.get("primitives", "").split()) for f, k in listed.items()}
members = {f: set(" ".join(k.values()).split()) for f, k in listed.items()}
operators = set().union(*members.values())

routes = {}
for line in sys.stdin:
    name, _, *notes = line.split()
    routes.setdefault(name.split(".")[-1], set()).update(notes)
assert operators == routes.keys(), operators ^ routes.keys()
assert sum(map(len, members.values())) == len(operators), "an operator is listed twice"
lowered = {name for name, notes in routes.items() if "primitive" in notes}
assert lowered == set().union(*primitives.values())


def registered(folder, pattern, within=r"(?s).*"):
    """By file, the operators that its `populate` functions name or reach."""
    found = {}
    for file in (root / "lib/Frontend" / folder).glob("*.cpp"):
        text = file.read_text()
        bodies = "".join(
            re.findall(r"^\S.*\bpopulate\w+\([^}]*?{\n(?s:.*?)^}", text, re.M)
        )
        # `table.add(lowerConv)` takes its op from the function's signature.
        for function in re.findall(r"\b(?:add|table,)[( ](\w+)\)", bodies):
            bodies += " ".join(re.findall(rf"\b{function}\((\w+Op) ", text)) + " "
        bodies = " ".join(re.findall(within, bodies))
        if names := set(re.findall(pattern, bodies)) & operators:
            found[file.stem] = names
    return found


for family, names in members.items():
    ods = (root / f"include/onnxcc/Dialect/ONNX/Ops/{family}.td").read_text()
    typed = set(re.findall(r'ONNX_Operator<"(\w+)"', ods))
    assert primitives[family] <= typed <= names, family

for folder in ("Shapes", "ToLinalg"):
    found = registered(folder, r"(?<!::)\b(\w+)Op\b")
    for family in found.keys() | primitives.keys():
        wrong = found.get(family, set()) ^ primitives.get(family, set())
        assert not wrong, f"{folder}/{family}.cpp disagrees on {wrong}"

found = registered(
    "Legalize/Standard", r'"(?:[a-z.]+\.)?(\w+)"', r"operators\.\w+\(\s*{[^}]*"
)
for family, names in found.items():
    wrong = names - members.get(family, set())
    assert not wrong, f"Legalize/Standard/{family}.cpp has {wrong}"
rewritten = {
    name for name, notes in routes.items() if notes & {"expansion", "upgraded"}
}
assert rewritten <= set().union(*found.values())

ACROSS_FAMILIES = {
    "ToLinalg": [
        "checks",
        "halves",
        "invalid",
        "lower-to-linalg",
        "sizes",
        "structure",
    ],
    "Legalize/Standard": ["expansions", "ml", "standard", "upgrades"],
}
stems = [re.sub(r"\B([A-Z])", r"-\1", family).lower() + "-" for family in listed]
for folder, others in ACROSS_FAMILIES.items():
    for test in (root / "test/Frontend" / folder).glob("*.*"):
        assert test.stem in others or f"{test.stem}-".startswith(tuple(stems)), test
