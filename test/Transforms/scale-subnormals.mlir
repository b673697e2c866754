// RUN: onnx-opt %s --scale-subnormals | FileCheck %s

// The second channel's weights are 2^-140, and its inputs are divided by 2^24.
// CHECK-LABEL: @dead_channel
// CHECK:       arith.constant dense<[1.000000e+00, 5.96046448E-8]>
// CHECK:       %[[X:.*]] = linalg.generic {{.*}} ins(%arg0,
// CHECK:       %[[W:.*]] = arith.constant dense<{{.*}}[1.20370622E-35, 1.20370622E-35]]>
// CHECK:       linalg.generic {{.*}} ins(%[[X]], %[[W]] :
func.func @dead_channel(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [0x00000200, 0x00000200]]> : tensor<2x2xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x2xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x2xf32>) -> tensor<3x2xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<3x2xf32>, tensor<2x2xf32>) outs(%init : tensor<3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
