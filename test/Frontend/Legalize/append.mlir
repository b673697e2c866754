// The rows in use are optional, and are kept if they are given.
// RUN: onnx-opt %s --onnx-stage | FileCheck %s
// RUN: onnx-translate %s -o %t.so

// CHECK: onnx.Append(%arg0, %arg1, %arg2, %{{[^,)]*}}) :
// CHECK: onnx.Append(%arg0, %arg1, %arg2, %{{[^,)]*}}, %arg3) :
func.func @main(%past: tensor<2x1x4x8xf32> {onnx.name = "past"},
                %update: tensor<2x1x1x8xf32> {onnx.name = "update"},
                %starts: tensor<2xi64> {onnx.name = "starts"},
                %used: tensor<i64> {onnx.name = "used"})
    -> (tensor<2x1x4x8xf32> {onnx.name = "kept"},
        tensor<2x1x4x8xf32> {onnx.name = "cleared"}) {
  %length = onnx.constant dense<4> : tensor<i64>
  %kept = onnx.Append(%past, %update, %starts, %length)
      : (tensor<2x1x4x8xf32>, tensor<2x1x1x8xf32>, tensor<2xi64>, tensor<i64>)
      -> tensor<2x1x4x8xf32>
  %cleared = onnx.Append(%past, %update, %starts, %length, %used)
      : (tensor<2x1x4x8xf32>, tensor<2x1x1x8xf32>, tensor<2xi64>, tensor<i64>,
         tensor<i64>) -> tensor<2x1x4x8xf32>
  return %kept, %cleared : tensor<2x1x4x8xf32>, tensor<2x1x4x8xf32>
}
