"""onnx-run reads and writes tensors, and says what is wrong with a file."""

# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: onnx-translate %S/../Runtime/Inputs/sum.mlir
# RUN: %python %s | FileCheck %s

import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


def run(*arguments, status=0, library="sum.so"):
    command = ["onnx-run", library, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result
    print(result.stdout + result.stderr, end="")


def save(path, array):
    Path(path).parent.mkdir(exist_ok=True)
    onnx.save_tensor(numpy_helper.from_array(array), path)


a = np.float32([[1, 2], [3, 4], [5, 6]])
save("data/input_0.pb", a)
onnx.save_tensor(
    helper.make_tensor("b", onnx.TensorProto.FLOAT, [3, 2], [10] * 6), "data/input_1.pb"
)
run("--inputs", "data", "--outputs", "new/folder")
y = onnx.load_tensor("new/folder/output_0.pb")
assert y.name == "y"
np.testing.assert_array_equal(numpy_helper.to_array(y), a + 10)

# A named input takes the place of the folder's.
# CHECK: y: float[3, 2] = {2, 4, 6, 8, 10, 12}
np.save("k=v.npy", np.asfortranarray(a))
run("--inputs", "data", "--input", "b=k=v.npy")

# CHECK: y: float[0, 2] = {}
np.save("empty.npy", a[:0])
run("--input", "a=empty.npy", "--input", "b=empty.npy")

# CHECK-COUNT-3: y: float[3, 2] = {3, 6, 9, 12, 15, 18}
np.savez("named.npz", b=2 * a, a=a, other=0)
run("--inputs", "named.npz")
np.savez_compressed("unnamed.npz", a, 2 * a)
run("--inputs", "unnamed.npz")
np.savez("one.npz", any=a)
run("--input", "a=one.npz", "--input", "b=named.npz")

# CHECK-COUNT-2: y: string[2, 2] = {"a", "{{déjà|deja}}", "", "b c"}
Path("echo").write_text("""<ir_version: 10, opset_import: ["" : 21]>
    g (string[2,2] x) => (string[2,2] y) { y = Identity(x) }""")
subprocess.run(["onnx-translate", "echo", "-o", "echo.so"], check=True)
for texts in (
    np.array([["a", ""], ["déjà", "b c"]]).T,
    np.array([[b"a", b"deja"], [b"", b"b c"]]),
):
    np.save("texts.npy", texts)
    run("--input", "x=texts.npy", library="echo.so")


def refuse(file):
    run("--inputs", "data", "--input", f"a={file}", "--outputs", "never", status=1)
    assert not Path("never").exists()


# CHECK: error: sum.so: input "a" has element type double, expected float
np.save("x.npy", a.astype(np.float64))
refuse("x.npy")
# CHECK: error: input "a": x.npy: the dtype is ">f4", expected a little-endian
np.save("x.npy", a.astype(">f4"))
refuse("x.npy")
# CHECK: x.npy: the data has 23 bytes, expected 24 for float[3, 2]
np.save("x.npy", a)
Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:-1])
refuse("x.npy")
# CHECK: x.npy: this is not a NumPy array
Path("x.npy").write_text("1,2\n3,4\n")
refuse("x.npy")
# CHECK: x.pb: the data has 0 bytes, expected 8000000000000 for float[1000000000000, 2]
onnx.save_tensor(onnx.TensorProto(data_type=1, dims=[10**12, 2]), "x.pb")
refuse("x.pb")
# CHECK: x.npy: the array holds pickled objects; save strings with `astype(str)`
np.save("x.npy", np.array(["a"], object))
refuse("x.npy")
# CHECK: input "a": unnamed.npz: no array has that name; the names are: "arr_0", "arr_1"
refuse("unnamed.npz")
# CHECK: x.npz: this is not a NumPy archive, or it is cut short
whole = Path("one.npz").read_bytes()
Path("x.npz").write_bytes(whole[:-30])
refuse("x.npz")
# CHECK: x.npz: the array "any" is damaged
Path("x.npz").write_bytes(whole.replace(a.tobytes(), bytes(a.nbytes)))
refuse("x.npz")
# CHECK: absent.npy: No such file or directory
refuse("absent.npy")

# CHECK: error: no --input is given for "b"
run("--input", "a=empty.npy", status=1)
# CHECK: error: --input is "c=x.npy", expected NAME=VALUE; the names are: "a", "b"
run("--input", "c=x.npy", status=1)
# CHECK: error: data/input_2.pb: the model has only 2 inputs
save("data/input_2.pb", a)
run("--inputs", "data", status=1)

# CHECK: error: m.onnx: expected a compiled library; make one with onnx-translate
run(library="m.onnx", status=1)
