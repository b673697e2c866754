// RUN: onnx-opt %s --pack-weights --mlir-print-local-scope | FileCheck %s
// RUN: onnx-opt %s --pack-weights | onnx-opt --pack-weights --mlir-print-local-scope | FileCheck %s

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
#conv = {
  indexing_maps = [affine_map<(h, w, f, y, x, c) -> (h + y, w + x, c)>,
                   affine_map<(h, w, f, y, x, c) -> (y, x, c, f)>,
                   affine_map<(h, w, f, y, x, c) -> (h, w, f)>],
  iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]}

module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {

// Panels are as wide as the schedule's tile, and the last is filled up with zeros.
// CHECK-LABEL: @panels
// CHECK-NOT: arith.constant dense
// CHECK: %[[PANELS:.*]] = arith.constant dense<
// CHECK-SAME: 1.0{{[^]]*}} 8.0{{[0e+]*}}], [1.1{{[^]]*}} 1.8{{[0e+1]*}}]],
// CHECK-SAME: 9.0{{[0e+]*}}, 0.0{{[^]]*}}], [1.9{{[0e+1]*}}, 0.0{{.*}} : tensor<2x2x8xf32>
// CHECK: kernel.unpack %[[PANELS]] {packing = #kernel.packing<contraction, width = 8>}
func.func @panels(%a: tensor<4x2xf32>) -> tensor<4x9xf32> {
  %b = arith.constant dense<[[1., 2., 3., 4., 5., 6., 7., 8., 9.],
                             [11., 12., 13., 14., 15., 16., 17., 18., 19.]]> : tensor<2x9xf32>
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<4x9xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<4x9xf32>) -> tensor<4x9xf32>
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [4, 8], block = 4, depth = 64, unroll = 1, grain = 1>} {
    %0 = linalg.generic #matmul ins(%a, %b : tensor<4x2xf32>, tensor<2x9xf32>) outs(%init : tensor<4x9xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<4x9xf32>
    kernel.yield %0 : tensor<4x9xf32>
  } : tensor<4x9xf32>
  return %y : tensor<4x9xf32>
}

// Four by six points for each channel, and the filters themselves.
// CHECK-LABEL: @winograd
// CHECK: kernel.unpack %{{.*}} direct(%{{.*}} : tensor<4x3x3x64x16xf32>)
// CHECK-SAME: #kernel.packing<winograd, results = [2, 4], width = 16>} : tensor<4x24x64x16xf32>
func.func @winograd(%a: tensor<58x58x64xf32>) -> tensor<56x56x64xf32> {
  %b = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<56x56x64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<56x56x64xf32>) -> tensor<56x56x64xf32>
  %y = kernel.group attributes {schedule = #kernel.schedule<winograd, results = [2, 4], tiles = 8, tile = [4, 16], block = 4, depth = 64, unroll = 1>} {
    %0 = linalg.generic #conv ins(%a, %b : tensor<58x58x64xf32>, tensor<3x3x64x64xf32>) outs(%init : tensor<56x56x64xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<56x56x64xf32>
    kernel.yield %0 : tensor<56x56x64xf32>
  } : tensor<56x56x64xf32>
  return %y : tensor<56x56x64xf32>
}

// CHECK-LABEL: @plain
// CHECK-NOT: kernel.unpack
func.func @plain(%a: tensor<4x2xf32>) -> tensor<4x9xf32> {
  %b = arith.constant dense<0.5> : tensor<2x9xf32>
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<4x9xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<4x9xf32>) -> tensor<4x9xf32>
  %y = kernel.group attributes {schedule = #kernel.schedule<plain>} {
    %0 = linalg.generic #matmul ins(%a, %b : tensor<4x2xf32>, tensor<2x9xf32>) outs(%init : tensor<4x9xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<4x9xf32>
    kernel.yield %0 : tensor<4x9xf32>
  } : tensor<4x9xf32>
  return %y : tensor<4x9xf32>
}

}
