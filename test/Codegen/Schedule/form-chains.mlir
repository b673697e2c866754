// RUN: onnx-opt %s --form-chains | FileCheck %s

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}

module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {

// CHECK-LABEL: @large
// CHECK:     kernel.chain tile = [{{[1-9][0-9]*}}, 0] {
// CHECK:       %[[SCORES:.*]] = kernel.group attributes {schedule = #kernel.schedule<contraction,
// CHECK:       kernel.group attributes {schedule = #kernel.schedule<contraction,
// CHECK-NEXT:    ins(%[[SCORES]],
func.func @large(%q: tensor<2048x16xf32>, %k: tensor<16x2048xf32>, %values: tensor<2048x16xf32>) -> tensor<2048x16xf32> {
  %zero = arith.constant 0.0 : f32
  %first_empty = tensor.empty() : tensor<2048x2048xf32>
  %first = linalg.fill ins(%zero : f32) outs(%first_empty : tensor<2048x2048xf32>) -> tensor<2048x2048xf32>
  %second_empty = tensor.empty() : tensor<2048x16xf32>
  %second = linalg.fill ins(%zero : f32) outs(%second_empty : tensor<2048x16xf32>) -> tensor<2048x16xf32>
  %scores = kernel.group {
    %0 = linalg.generic #matmul ins(%q, %k : tensor<2048x16xf32>, tensor<16x2048xf32>) outs(%first : tensor<2048x2048xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<2048x2048xf32>
    kernel.yield %0 : tensor<2048x2048xf32>
  } : tensor<2048x2048xf32>
  %y = kernel.group {
    %1 = linalg.generic #matmul ins(%scores, %values : tensor<2048x2048xf32>, tensor<2048x16xf32>) outs(%second : tensor<2048x16xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<2048x16xf32>
    kernel.yield %1 : tensor<2048x16xf32>
  } : tensor<2048x16xf32>
  return %y : tensor<2048x16xf32>
}

// What passes between these stays cached anyway.
// CHECK-LABEL: @small
// CHECK-NOT: kernel.chain
func.func @small(%q: tensor<64x64xf32>, %k: tensor<64x64xf32>, %values: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %zero = arith.constant 0.0 : f32
  %first_empty = tensor.empty() : tensor<64x64xf32>
  %first = linalg.fill ins(%zero : f32) outs(%first_empty : tensor<64x64xf32>) -> tensor<64x64xf32>
  %second_empty = tensor.empty() : tensor<64x64xf32>
  %second = linalg.fill ins(%zero : f32) outs(%second_empty : tensor<64x64xf32>) -> tensor<64x64xf32>
  %scores = kernel.group {
    %0 = linalg.generic #matmul ins(%q, %k : tensor<64x64xf32>, tensor<64x64xf32>) outs(%first : tensor<64x64xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<64x64xf32>
    kernel.yield %0 : tensor<64x64xf32>
  } : tensor<64x64xf32>
  %y = kernel.group {
    %1 = linalg.generic #matmul ins(%scores, %values : tensor<64x64xf32>, tensor<64x64xf32>) outs(%second : tensor<64x64xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<64x64xf32>
    kernel.yield %1 : tensor<64x64xf32>
  } : tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

}
