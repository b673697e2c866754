// RUN: onnx-opt %s --hoist-sizes | FileCheck %s

// What follows from the inputs' shapes goes first. What follows from data stays.
// CHECK-LABEL: @main
// CHECK-NEXT:    %[[AXIS:.*]] = arith.constant 0 : index
// CHECK-NEXT:    %[[N:.*]] = tensor.dim %arg0, %[[AXIS]]
// CHECK-NEXT:    %[[SOME:.*]] = arith.cmpi sgt, %[[N]], %[[AXIS]]
// CHECK-NEXT:    kernel.check %[[SOME]], "x is empty"
// CHECK-NEXT:    %[[COUNT:.*]] = tensor.extract %arg1
// CHECK-NEXT:    %[[M:.*]] = arith.index_cast %[[COUNT]]
// CHECK-NEXT:    %[[FITS:.*]] = arith.cmpi ule, %[[M]], %[[N]]
// CHECK-NEXT:    kernel.check %[[FITS]], "x is too short"
func.func @main(%x: tensor<?xf32>, %count: tensor<i64>) -> tensor<?xf32> {
  %element = tensor.extract %count[] : tensor<i64>
  %m = arith.index_cast %element : i64 to index
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %fits = arith.cmpi ule, %m, %n : index
  kernel.check %fits, "x is too short"
  %some = arith.cmpi sgt, %n, %c0 : index
  kernel.check %some, "x is empty"
  %y = tensor.extract_slice %x[0] [%m] [1] : tensor<?xf32> to tensor<?xf32>
  return %y : tensor<?xf32>
}
