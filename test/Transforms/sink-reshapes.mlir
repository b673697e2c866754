// RUN: onnx-opt %s --sink-reshapes | FileCheck %s

#id = affine_map<(i) -> (i)>
#unary = {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                   affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}

// The map gets the product's shape, so that it can be its epilogue.
// CHECK-LABEL: @after_product
// CHECK:       %[[P:.*]] = linalg.generic {{.*}}"reduction"
// CHECK:       %[[TANH:.*]] = linalg.generic {{.*}} ins(%[[P]] : tensor<12x20xf32>)
// CHECK:       %[[Y:.*]] = tensor.collapse_shape %[[TANH]]
// CHECK:       return %[[Y]]
func.func @after_product(%x: tensor<12x8xf32>, %w: tensor<8x20xf32>) -> tensor<240xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<12x20xf32>
  %init = linalg.fill ins(%zero : f32) outs(%e : tensor<12x20xf32>) -> tensor<12x20xf32>
  %p = linalg.generic #product ins(%x, %w : tensor<12x8xf32>, tensor<8x20xf32>)
      outs(%init : tensor<12x20xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.mulf %a, %b : f32
    %r = arith.addf %sum, %term : f32
    linalg.yield %r : f32
  } -> tensor<12x20xf32>
  %flat = tensor.collapse_shape %p [[0, 1]] : tensor<12x20xf32> into tensor<240xf32>
  %out = tensor.empty() : tensor<240xf32>
  %y = linalg.generic #unary ins(%flat : tensor<240xf32>) outs(%out : tensor<240xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.tanh %a : f32
    linalg.yield %r : f32
  } -> tensor<240xf32>
  return %y : tensor<240xf32>
}

// Any other reshape stays where it is.
// CHECK-LABEL: @after_input
// CHECK:       %[[FLAT:.*]] = tensor.collapse_shape %arg0
// CHECK:       linalg.generic {{.*}} ins(%[[FLAT]] : tensor<240xf32>)
func.func @after_input(%p: tensor<12x20xf32>) -> tensor<240xf32> {
  %flat = tensor.collapse_shape %p [[0, 1]] : tensor<12x20xf32> into tensor<240xf32>
  %out = tensor.empty() : tensor<240xf32>
  %y = linalg.generic #unary ins(%flat : tensor<240xf32>) outs(%out : tensor<240xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.tanh %a : f32
    linalg.yield %r : f32
  } -> tensor<240xf32>
  return %y : tensor<240xf32>
}
