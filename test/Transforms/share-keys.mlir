// RUN: onnx-opt %s --share-keys | FileCheck %s

#all3 = affine_map<(h, t, d) -> (h, t, d)>
#all4 = affine_map<(g, m, t, d) -> (g, m, t, d)>

// The queries are scaled and grouped, and the keys keep their two heads.
// CHECK-LABEL: @scores
// CHECK:       %[[Q:.*]] = linalg.generic {{.*}} outs(%{{.*}} : tensor<2x3x1x8xf32>)
// CHECK:       arith.mulf
// CHECK:       %[[S:.*]] = linalg.generic {{.*}} ins(%[[Q]], %{{.*}} : tensor<2x3x1x8xf32>, tensor<2x5x8xf32>)
// CHECK:       tensor.collapse_shape %[[S]]
func.func @scores(%q: tensor<6x1x8xf32>, %cache: tensor<2x5x8xf32>) -> tensor<6x1x5xf32> {
  %members = tensor.empty() : tensor<2x3x5x8xf32>
  %repeated = linalg.generic {
      indexing_maps = [affine_map<(g, m, t, d) -> (g, t, d)>, #all4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%cache : tensor<2x5x8xf32>) outs(%members : tensor<2x3x5x8xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<2x3x5x8xf32>
  %heads = tensor.collapse_shape %repeated [[0, 1], [2], [3]]
      : tensor<2x3x5x8xf32> into tensor<6x5x8xf32>
  %like = tensor.empty() : tensor<6x5x8xf32>
  %keys = linalg.generic {indexing_maps = [#all3, #all3],
                          iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%heads : tensor<6x5x8xf32>) outs(%like : tensor<6x5x8xf32>) {
  ^bb0(%x: f32, %out: f32):
    %half = arith.constant 0.5 : f32
    %0 = arith.mulf %x, %half : f32
    linalg.yield %0 : f32
  } -> tensor<6x5x8xf32>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<6x1x5xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<6x1x5xf32>) -> tensor<6x1x5xf32>
  %scores = linalg.generic {
      indexing_maps = [affine_map<(h, s, t, d) -> (h, s, d)>,
                       affine_map<(h, s, t, d) -> (h, t, d)>,
                       affine_map<(h, s, t, d) -> (h, s, t)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%q, %keys : tensor<6x1x8xf32>, tensor<6x5x8xf32>) outs(%init : tensor<6x1x5xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<6x1x5xf32>
  return %scores : tensor<6x1x5xf32>
}
