// RUN: onnx-opt %s --legalize | FileCheck %s

// An old form is upgraded, types are inferred, and an unknown operator stays.
// CHECK:     %[[AXES:.*]] = onnx.constant dense<0> : tensor<1xi64>
// CHECK:     %[[Y:.*]] = onnx.Unsqueeze(%arg0, %[[AXES]]) {{.*}} -> tensor<1x?x4xf32>
// CHECK-DAG: %[[SHAPE:.*]] = onnx.constant dense<[2, 3]> : tensor<2xi64>
// CHECK-DAG: %[[Z:.*]] = onnx.node "Twist"
// CHECK:     return %[[Y]], %[[SHAPE]], %[[Z]]
func.func @main(%x: tensor<?x4xf32> {onnx.name = "x"}, %w: tensor<2x3xf32> {onnx.name = "w"})
    -> (!onnx.unknown {onnx.name = "y"}, !onnx.unknown {onnx.name = "shape"},
        !onnx.unknown {onnx.name = "z"}) {
  %y = onnx.node "Unsqueeze" opset 11 (%x) attrs {axes = [0]} : (tensor<?x4xf32>) -> !onnx.unknown
  %shape = onnx.node "Shape" opset 11 (%w) : (tensor<2x3xf32>) -> !onnx.unknown
  %z = onnx.node "Twist" domain "acme" opset 1 (%w) : (tensor<2x3xf32>) -> !onnx.unknown
  return %y, %shape, %z : !onnx.unknown, !onnx.unknown, !onnx.unknown
}
