// RUN: onnx-opt %s --lower-to-linalg | FileCheck %s --implicit-check-not=kernel.check

// Only what the shape rules cannot prove is checked.
// Types lose their sign, which the signature remembers.
// CHECK-LABEL: @main
// CHECK-SAME:    %arg0: tensor<?xi8> {{.*}}onnx.type = tensor<?xui8>
// CHECK:       linalg.generic {{.*}} ins(%arg0, %{{.*}} :
// CHECK:         arith.maxui
// CHECK:       kernel.check {{.*}}do not broadcast
// CHECK:         arith.addi %{{.*}} : i8
func.func @main(%a: tensor<?xui8> {onnx.name = "a", onnx.dims = ["n"]},
                %b: tensor<ui8> {onnx.name = "b"},
                %c: tensor<?xui8> {onnx.name = "c", onnx.dims = ["m"]})
    -> (tensor<?xui8> {onnx.name = "y"}) {
  %most = onnx.Max(%a, %b) : (tensor<?xui8>, tensor<ui8>) -> tensor<?xui8>
  %y = onnx.Add(%most, %c) : (tensor<?xui8>, tensor<?xui8>) -> tensor<?xui8>
  return %y : tensor<?xui8>
}
