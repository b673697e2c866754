"""--expect passes within its tolerance, and otherwise says where outputs differ."""

# RUN: rm -rf %t && mkdir %t && cd %t
# RUN: onnx-translate %S/../Output/Inputs/scale.mlir
# RUN: %python %s | FileCheck %s

import subprocess

import numpy as np
import onnx
from onnx import numpy_helper


def expect(y, status, *flags, dtype=np.float32):
    onnx.save_tensor(numpy_helper.from_array(np.array(y, dtype)), "output_0.pb")
    command = ["onnx-run", "scale.so", "--expect", ".", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result
    print(result.stderr, end="")


inf, nan = np.inf, np.nan
onnx.save_tensor(numpy_helper.from_array(np.float32([0, 45, inf, nan])), "input_0.pb")
expect([10, 100.05, inf, nan], 0)
expect([10, 101, inf, nan], 0, "--atol", "1")

# CHECK: output_0.pb: output "y{{.*}}" differs in 2 of 4 values (rtol 0.001, atol 1e-07)
# CHECK-NEXT: first at [0]: found 10, expected 11, off by 1
# CHECK-NEXT: worst at [1]: found 100, expected 103, off by 3
expect([11, 103, inf, nan], 1)

# No tolerance covers an infinity or a NaN.
# CHECK: differs in 3 of 4 values
expect([10, inf, -inf, 0], 1, "--rtol", "1000")

# CHECK: is float[4], expected float[1, 4]
expect([[10, 100, inf, nan]], 1)
# CHECK: is float[4], expected double[4]
expect([10, 100, inf, nan], 1, dtype=np.float64)
