// Typed ops of a module without a stage keep the meaning that the first release gave
// them: a signed shift moves zeros in, and sizes of one name must be equal.
// RUN: onnx-translate %s -o %t.so
// RUN: onnx-run %t.so --dim n=1 | FileCheck %s
// CHECK: y: int8[1] = {127}
// RUN: not onnx-run %t.so --shape a=1 --shape b=2 2>&1 | FileCheck %s --check-prefix=SIZES
// SIZES: error: {{.*}}"n" is 2, expected 1
func.func @main(%a: tensor<?xi8> {onnx.name = "a", onnx.dims = ["n"]},
                %b: tensor<?xi8> {onnx.name = "b", onnx.dims = ["n"]})
    -> (tensor<?xi8> {onnx.name = "y"}) {
  %one = onnx.constant dense<1> : tensor<i8>
  %all = onnx.constant dense<-1> : tensor<i8>
  %any = onnx.BitwiseOr(%a, %b) : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  %x = onnx.BitwiseOr(%any, %all) : (tensor<?xi8>, tensor<i8>) -> tensor<?xi8>
  %y = onnx.BitShift(%x, %one) {direction = "RIGHT"} : (tensor<?xi8>, tensor<i8>) -> tensor<?xi8>
  return %y : tensor<?xi8>
}
