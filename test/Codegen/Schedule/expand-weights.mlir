// RUN: onnx-opt %s --expand-weights | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: onnx-opt %s --expand-weights=keep-packable | FileCheck %s --check-prefixes=CHECK,KEEP

// An element is a field of a byte, less its block's zero, times its block's scale.
// CHECK-LABEL: @returned
// CHECK:       %[[W:.*]] = linalg.generic
// CHECK:         %[[BYTE:.*]] = tensor.extract %arg0[%[[ROW:.*]], %[[BLOCK:.*]], %{{.*}}]
// CHECK-NEXT:    %[[SHIFTED:.*]] = arith.shrui %[[BYTE]]
// CHECK-NEXT:    %[[MASK:.*]] = arith.constant 15 : i8
// CHECK-NEXT:    %[[FIELD:.*]] = arith.andi %[[SHIFTED]], %[[MASK]]
// CHECK-NEXT:    %[[Q:.*]] = arith.uitofp %[[FIELD]]
// CHECK-NEXT:    %[[ZERO:.*]] = tensor.extract %arg2[%[[ROW]], %[[BLOCK]]]
// CHECK-NEXT:    %[[STEPS:.*]] = arith.subf %[[Q]], %[[ZERO]]
// CHECK-NEXT:    %[[SCALE:.*]] = tensor.extract %arg1[%[[ROW]], %[[BLOCK]]]
// CHECK-NEXT:    arith.mulf %[[STEPS]], %[[SCALE]]
// CHECK:       return %[[W]]
func.func @returned(%bytes: tensor<20x2x16xi8>, %scales: tensor<20x2xf32>,
                    %zeros: tensor<20x2xf32>) -> tensor<20x64xf32> {
  %w = kernel.dequantize %bytes, %scales, %zeros {bits = 4}
      : (tensor<20x2x16xi8>, tensor<20x2xf32>, tensor<20x2xf32>) -> tensor<20x64xf32>
  return %w : tensor<20x64xf32>
}

// A product over whole rows can read constant weights packed.
// CHECK-LABEL: @multiplied
// ALL:         %[[W:.*]] = linalg.generic
// KEEP:        %[[W:.*]] = kernel.dequantize
// CHECK:       linalg.generic {{.*}} ins(%arg0, %[[W]] :
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>,
                   affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
func.func @multiplied(%x: tensor<3x64xf32>) -> tensor<3x20xf32> {
  %bytes = arith.constant dense<53> : tensor<20x2x16xi8>
  %scales = arith.constant dense<0.5> : tensor<20x2xf32>
  %zeros = arith.constant dense<8.0> : tensor<20x2xf32>
  %w = kernel.dequantize %bytes, %scales, %zeros {bits = 4}
      : (tensor<20x2x16xi8>, tensor<20x2xf32>, tensor<20x2xf32>) -> tensor<20x64xf32>
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<3x20xf32>
  %init = linalg.fill ins(%zero : f32) outs(%e : tensor<3x20xf32>) -> tensor<3x20xf32>
  %y = linalg.generic #product ins(%x, %w : tensor<3x64xf32>, tensor<20x64xf32>)
      outs(%init : tensor<3x20xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.mulf %a, %b : f32
    %r = arith.addf %sum, %term : f32
    linalg.yield %r : f32
  } -> tensor<3x20xf32>
  return %y : tensor<3x20xf32>
}
