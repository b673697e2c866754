# Some of onnx's backend tests, through its own runner.
# RUN: %python %s
import unittest

import numpy as np
import onnx.backend.test

import onnxcc.backend

runner = onnx.backend.test.BackendTest(onnxcc.backend, __name__)
runner.include(
    "^test_(relu|sequence_insert_at_back|identity_opt|string_concat|loop11"
    "|basic_conv_with_padding|cast_FLOAT_to_INT4|cast_BFLOAT16_to_FLOAT|ai_onnx_ml_binarizer|sum_one_input)_cpu$"
)
globals().update(runner.test_cases)


class NodeTest(unittest.TestCase):
    def test_run_node(self):
        node = onnx.helper.make_node("Reshape", ["x", "shape"], ["y"])
        (y,) = onnxcc.backend.run_node(node, [np.arange(6), np.int64([3, 2])])
        self.assertEqual(y.tolist(), [[0, 1], [2, 3], [4, 5]])


unittest.main()
