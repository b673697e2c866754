# Each form that onnx.save writes is read, and what is no model is named.
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import bz2
import gzip
import lzma
import struct
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime


def translate(path, status):
    command = ["onnx-translate", path, "--emit=onnx"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result
    return result.stderr if status else result.stdout.replace(path, "")


model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 21]>
    g (float[n,2] "é{") => (float[n,2] y) { y = Add("é{", w) }""")
model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([0.1, -7]), "w"))
onnx.save(model, "model.onnx")
expected = translate("model.onnx", 0)
for name in "model.json", "model.textproto":
    onnx.save(model, name)
    text = Path(name).read_bytes()
    for variant in text, b"\n " + text.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + text:
        Path(name).write_bytes(variant)
        assert translate(name, 0) == expected
    Path(name).write_bytes(text[: len(text) // 2])
    assert f"not valid onnx {name[6:]}" in translate(name, 1).lower()

data = Path("model.onnx").read_bytes()
with tarfile.open("model.tar", "w") as archive:
    archive.add("model.onnx")
options = onnxruntime.SessionOptions()
options.optimized_model_filepath = "model.ort"
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
onnxruntime.InferenceSession("model.onnx", options)
for contents, words in [
    (gzip.compress(data), "gzip; unpack"),
    (bz2.compress(data), "bzip2; unpack"),
    (lzma.compress(data), "xz; unpack"),
    (Path("model.tar").read_bytes(), "tar archive; unpack"),
    (Path("model.ort").read_bytes(), ".ort format; give the .onnx file"),
    (struct.pack("<Q", 8) + b'{"w":{}}', "safetensors format"),
    ("{}".encode("utf-16"), "UTF-16; save it as UTF-8"),
    (b'{"model_type": "bert"}', "not valid ONNX JSON"),
]:
    Path("other.onnx").write_bytes(contents)
    assert words in translate("other.onnx", 1)
