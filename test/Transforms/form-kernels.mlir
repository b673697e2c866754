// RUN: onnx-opt %s --form-kernels | FileCheck %s --implicit-check-not=kernel.group
// RUN: onnx-opt %s --form-kernels=fuse=false | grep kernel.group | count 4

#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                   affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}

// A product takes its activation, and only that reaches memory.
// CHECK-LABEL: @epilogue
// CHECK:       kernel.group
// CHECK:         %[[P:.*]] = linalg.generic {{.*}}"reduction"
// CHECK:         %[[Y:.*]] = linalg.generic {{.*}} ins(%[[P]] :
// CHECK:         kernel.yield %[[Y]] : tensor<12x20xf32>
func.func @epilogue(%x: tensor<12x8xf32>, %w: tensor<8x20xf32>) -> tensor<12x20xf32> {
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
  %y = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%p : tensor<12x20xf32>) outs(%e : tensor<12x20xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.tanh %a : f32
    linalg.yield %r : f32
  } -> tensor<12x20xf32>
  return %y : tensor<12x20xf32>
}

// A row is divided by its sum while it is in the cache.
// CHECK-LABEL: @rows
// CHECK:       kernel.group
// CHECK:         %[[SUMS:.*]] = linalg.generic {{.*}}"reduction"
// CHECK:         %[[Y:.*]] = linalg.generic {{.*}} ins(%arg0, %[[SUMS]] :
// CHECK:         kernel.yield %[[Y]] : tensor<12x20xf32>
func.func @rows(%x: tensor<12x20xf32>) -> tensor<12x20xf32> {
  %zero = arith.constant 0.0 : f32
  %column = tensor.empty() : tensor<12xf32>
  %init = linalg.fill ins(%zero : f32) outs(%column : tensor<12xf32>) -> tensor<12xf32>
  %sums = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<12x20xf32>) outs(%init : tensor<12xf32>) {
  ^bb0(%a: f32, %sum: f32):
    %r = arith.addf %sum, %a : f32
    linalg.yield %r : f32
  } -> tensor<12xf32>
  %e = tensor.empty() : tensor<12x20xf32>
  %y = linalg.generic {indexing_maps = [#ij, #i, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%x, %sums : tensor<12x20xf32>, tensor<12xf32>) outs(%e : tensor<12x20xf32>) {
  ^bb0(%a: f32, %sum: f32, %_: f32):
    %r = arith.divf %a, %sum : f32
    linalg.yield %r : f32
  } -> tensor<12x20xf32>
  return %y : tensor<12x20xf32>
}
