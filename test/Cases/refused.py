# Each file is refused quickly, in bounded memory, with the words that name its cause.
# RUN: rm -rf %t && mkdir %t && %python %s %S/Inputs/refused %t %if !sanitized %{ 8 %}
import json
import resource
import subprocess
import sys
from pathlib import Path

cases, work = map(Path, sys.argv[1:3])
for gigabytes in sys.argv[3:]:
    resource.setrlimit(resource.RLIMIT_AS, (int(gigabytes) << 30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

for name, words in json.loads((cases / "expect.json").read_text()).items():
    command = ["onnx-translate", cases / name, "-o", work / "model.so"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1, result
    assert all(word in result.stderr.lower() for word in words), result
    assert not any(work.iterdir()), result
