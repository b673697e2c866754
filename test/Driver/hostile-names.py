# Names from a model, and paths, stay text wherever they are written.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %cc
import json
import os
import re
import subprocess
import sys

from onnx import TensorProto, helper

TRAP = b"\"'*/ ??/\\\n#error\n.err\r\x1b[2J\x9b\xe2\x80\xae\xff%s%n{0}{$(x)`\\"
MARK = "@" * len(TRAP)


def save(path, op_type):
    x = helper.make_tensor_value_info(f"x{MARK}", TensorProto.FLOAT, [f"n{MARK}"])
    i = helper.make_tensor_value_info(f"i{MARK}", TensorProto.INT64, [9])
    y = helper.make_tensor_value_info(f"y{MARK}", TensorProto.FLOAT, [9])
    node = helper.make_node(op_type, [x.name, i.name], [y.name], MARK)
    graph = helper.make_graph([node], MARK, [x, i], [y], doc_string=MARK)
    model = helper.make_model(
        graph, producer_name=MARK, opset_imports=[helper.make_opsetid("", 17)]
    )
    helper.set_model_props(model, {MARK: MARK})
    with open(path, "wb") as file:
        file.write(model.SerializeToString().replace(MARK.encode(), TRAP))


def run(*command, status=0):
    """What it prints must be printable, with no line that the model began."""
    result = subprocess.run(command, capture_output=True, check=False)
    assert result.returncode == status, result
    text = (result.stdout + result.stderr).decode()
    assert all(c.isprintable() or c in "\n\t" for c in text), result
    assert not re.search(r"^(#error|\.err)", text, re.M), result
    return text


folder = b"-" + TRAP.replace(b"/", b"|")
os.mkdir(folder)
model, library, header = (
    b"./" + folder + b"/" + folder + end for end in (b".onnx", b".so", b".h")
)
save(model, "Gather")
run("onnx-translate", model, "--info")
for stage in "import", "onnx", "linalg", "affine", "llvm", "asm":
    run("onnx-translate", model, f"--emit={stage}", "--profile")
run("onnx-translate", model, "--emit=asm", "--profile", "-o", "model.s")
run(sys.argv[1], "-c", "model.s")
run("onnx-translate", model, "-o", library, "--profile", "--weights=file")
run(sys.argv[1], "-std=c99", "-Werror", "-fsyntax-only", "-xc", header)

run("onnx-run", library, "--info")
size = b"--dim=n" + TRAP + b"=2"
run("onnx-run", library, size)
json.loads(run("onnx-run", library, size, "--bench=1", "--json"))
run("onnx-run", library, size, "--profile", "--trace=trace.json")
with open("trace.json") as trace:
    assert "#error" in json.load(trace)[0]["args"]["nodes"]

assert "an index is 1, expected -1 to 0" in run("onnx-run", library, status=1)
run("onnx-run", library, "--dim=other=1", status=1)
run("onnx-run", library, b"--inputs=" + folder, status=1)
os.remove(library.removesuffix(b"so") + b"weights")
run("onnx-run", library, status=1)
run("onnx-translate", model, "--shape=other=1", status=1)
run("onnx-translate", model, "--outputs-at=y", status=1)
save(model, MARK)
run("onnx-translate", model, status=1)
