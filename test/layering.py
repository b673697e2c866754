# A folder includes only those that the build's lists name before it, and Runtime none.
# RUN: %python %s %root
import re
import sys
import tempfile
from pathlib import Path


def list_layers(lib, folder=Path()):
    """The folders that hold libraries, in the order of the build."""
    text = (lib / folder / "CMakeLists.txt").read_text()
    names = re.findall(r"^add_subdirectory\((\w+)\)", text, re.MULTILINE)
    return [layer for n in names for layer in list_layers(lib, folder / n)] or [folder]


def find_problems(root):
    trees = [root / "lib", root / "include" / "onnxcc"]
    layers = list_layers(trees[0])

    def locate(path):
        homes = (
            i
            for i, layer in enumerate(layers)
            if any(path.is_relative_to(tree / layer) for tree in trees)
        )
        return next(homes, None)

    for path in sorted(path for tree in trees for path in tree.rglob("*")):
        if path.suffix not in (".c", ".cpp", ".def", ".h", ".td"):
            continue
        own, label = locate(path), path.relative_to(root)
        if own is None:
            yield f"{label} is in no folder of the build"
            continue
        pattern = r'^\s*#?\s*include\s*["<](.*?)[">]'
        for name in re.findall(pattern, path.read_text(), re.MULTILINE):
            is_public = name.startswith("onnxcc/")
            target = ((root / "include" if is_public else path.parent) / name).resolve()
            other = locate(target)
            if other is None or other == own:
                continue
            if other > own or layers[own] == Path("Runtime"):
                yield f"{label} may not depend on {layers[other]}"
            elif not is_public:
                yield f"{label} includes a private header of {layers[other]}"


# The check finds each kind of fault.
with tempfile.TemporaryDirectory() as folder:
    sample = Path(folder).resolve()
    for name, text in {
        "lib/CMakeLists.txt": "add_subdirectory(A)\nadd_subdirectory(Runtime)",
        "lib/A/CMakeLists.txt": "add_subdirectory(Low)\nadd_subdirectory(High)",
        "lib/A/Low/CMakeLists.txt": "",
        "lib/A/High/CMakeLists.txt": "",
        "lib/Runtime/CMakeLists.txt": "",
        "include/onnxcc/A/Low/x.td": 'include "onnxcc/A/High/x.td"',
        "lib/A/High/Deep/fine.cpp": '#include "onnxcc/A/Low/x.h"\n#include "../x.h"',
        "lib/A/High/x.cpp": '#include "../Low/x.h"',
        "lib/Runtime/x.c": '#include "onnxcc/A/Low/x.h"',
        "lib/Stray/x.cpp": "",
    }.items():
        (sample / name).parent.mkdir(parents=True, exist_ok=True)
        (sample / name).write_text(text)
    assert list(find_problems(sample)) == [
        "include/onnxcc/A/Low/x.td may not depend on A/High",
        "lib/A/High/x.cpp includes a private header of A/Low",
        "lib/Runtime/x.c may not depend on A/Low",
        "lib/Stray/x.cpp is in no folder of the build",
    ]

problems = list(find_problems(Path(sys.argv[1]).resolve()))
assert not problems, "\n".join(problems)
