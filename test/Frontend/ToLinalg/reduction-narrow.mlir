// RUN: onnx-opt %s --lower-to-linalg | FileCheck %s

// A running product of 8-bit floats is kept as a float.
// CHECK: arith.mulf %{{.*}} : f32
func.func @main(%x: tensor<3xf8E4M3FN>) -> tensor<3xf8E4M3FN> {
  %axis = onnx.constant dense<0> : tensor<i64>
  %y = onnx.CumProd(%x, %axis) : (tensor<3xf8E4M3FN>, tensor<i64>) -> tensor<3xf8E4M3FN>
  return %y : tensor<3xf8E4M3FN>
}
