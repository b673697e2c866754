// The loops are what the schedule says.
// RUN: onnx-opt %s --bufferize --generate-kernels | FileCheck %s

// Twelve panels, and four blocks of eight tiles: each task has two of those.
// CHECK:      affine.parallel {{.*}} = (0) to (24)
// CHECK-NEXT:   runtime.scratch
// Four blocks of the depth, and in each eight tiles of three rows by two vectors.
// CHECK:        affine.for %{{.*}} = 0 to 2 {
// CHECK:          affine.for %{{.*}} = 0 to 4 {
// CHECK:            affine.for %{{.*}} = 0 to 8 {
// CHECK:              :6 = affine.for %{{.*}} = 0 to 8 iter_args
// CHECK-COUNT-12:       vector.fma {{.*}} : vector<8xf32>
// CHECK-NEXT:           affine.yield

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {
func.func @main(%a: tensor<96x64xf32>, %b: tensor<64x192xf32>) -> tensor<96x192xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<96x192xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<96x192xf32>) -> tensor<96x192xf32>
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [3, 16], block = 8, depth = 16, unroll = 2, grain = 6144>} {
    %0 = linalg.generic #matmul ins(%a, %b : tensor<96x64xf32>, tensor<64x192xf32>) outs(%init : tensor<96x192xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<96x192xf32>
    kernel.yield %0 : tensor<96x192xf32>
  } : tensor<96x192xf32>
  return %y : tensor<96x192xf32>
}
}
