# What the standard's text states, and neither other implementation computes.
# REQUIRES: python-package
# RUN: %python %s
import numpy as np
import onnx

import onnxcc

for opset in 7, 9:
    model = onnx.parser.parse_model(f"""
    <ir_version: 7, opset_import: ["" : {opset}]>
    train (float[2,1] x) => (y, mean, var, saved_mean, saved_var) <float[1] one = {{1}}> {{
      y, mean, var, saved_mean, saved_var =
          BatchNormalization<epsilon = 0.0, momentum = 0.75>(x, one, one, one, one)
    }}""")
    y, *statistics = onnxcc.InferenceSession(model).run(None, {"x": [[3.0], [9.0]]})
    np.testing.assert_allclose(y, [[0], [2]], atol=1e-6)
    np.testing.assert_allclose(statistics, [[2.25], [3], [6], [9]])

model = onnx.parser.parse_model("""
<ir_version: 7, opset_import: ["" : 10]>
shout (string[2] x) => (y) {
  y = StringNormalizer<case_change_action = "UPPER", locale = "tr_TR.UTF-8">(x)
}""")
with np.testing.assert_raises_regex(onnxcc.Error, "locale has its own rules"):
    onnxcc.InferenceSession(model)
