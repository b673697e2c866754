// RUN: onnx-opt %s --fold-constants | FileCheck %s

// CHECK-LABEL: @slice_pad_concat
// CHECK-NEXT: %[[R:.*]] = arith.constant dense<{{\[}}[9, 9, 9, 7], [2, 4, 9, 7], [6, 8, 9, 7]]>
// CHECK-NEXT: return %[[R]]
func.func @slice_pad_concat() -> tensor<3x4xi8> {
  %x = arith.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8]]> : tensor<2x4xi8>
  %sevens = arith.constant dense<7> : tensor<3x1xi8>
  %nine = arith.constant 9 : i8
  %0 = tensor.extract_slice %x[0, 1] [2, 2] [1, 2] : tensor<2x4xi8> to tensor<2x2xi8>
  %1 = tensor.pad %0 low[1, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %nine : i8
  } : tensor<2x2xi8> to tensor<3x3xi8>
  %2 = tensor.concat dim(1) %1, %sevens : (tensor<3x3xi8>, tensor<3x1xi8>) -> tensor<3x4xi8>
  return %2 : tensor<3x4xi8>
}

// CHECK-LABEL: @scalars
// CHECK-NEXT: %[[R:.*]] = arith.constant dense<[-3, 9]>
// CHECK-NEXT: return %[[R]]
func.func @scalars() -> tensor<2xi64> {
  %x = arith.constant dense<[5, -3]> : tensor<2xi64>
  %dynamic = tensor.cast %x : tensor<2xi64> to tensor<?xi64>
  %one = arith.constant 1 : index
  %0 = tensor.extract %dynamic[%one] : tensor<?xi64>
  %1 = arith.muli %0, %0 : i64
  %2 = tensor.from_elements %0, %1 : tensor<2xi64>
  return %2 : tensor<2xi64>
}

// A reshape shares the blob, which outlives the original constant.
// CHECK-LABEL: @reshape
// CHECK: scf.if
// CHECK-NEXT: arith.constant dense_resource<weights> : tensor<2x2xi8>
// CHECK: weights: "0x0100000001020304"
func.func @reshape(%condition: i1, %other: tensor<2x2xi8>) -> tensor<2x2xi8> {
  %x = arith.constant dense_resource<weights> : tensor<1x4xi8>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<1x4xi8> into tensor<4xi8>
  %0 = scf.if %condition -> tensor<2x2xi8> {
    %square = tensor.expand_shape %flat [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>
    scf.yield %square : tensor<2x2xi8>
  } else {
    scf.yield %other : tensor<2x2xi8>
  }
  return %0 : tensor<2x2xi8>
}

{-# dialect_resources: {builtin: {weights: "0x0100000001020304"}} #-}
