// RUN: onnx-opt %s | onnx-opt | FileCheck %s
// RUN: onnx-opt %s --mlir-print-op-generic | onnx-opt | FileCheck %s
// RUN: onnx-opt %s --emit-bytecode | onnx-opt | FileCheck %s

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}

module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {

// CHECK: kernel.check %{{.*}}, "the size is {0}, in {{[{][{]}}braces}"(%{{.*}} : index)
func.func @check(%holds: i1, %size: index) {
  kernel.check %holds, "the size is {0}, in {{braces}" (%size : index)
  return
}

// CHECK: kernel.loops ins(%{{.*}} : tensor<4xf32>) outs(%{{.*}} : tensor<4xf32>) {
// CHECK: } {updates_input} -> tensor<4xf32>
func.func @loops(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = kernel.loops ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%from: memref<4xf32>, %to: memref<4xf32>):
    memref.copy %from, %to : memref<4xf32> to memref<4xf32>
  } {updates_input} -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK: kernel.dequantize {{.*}} {bits = 4 : i64}
func.func @dequantize(%bytes: tensor<2x3x16xi8>, %scales: tensor<2x3xf32>) -> tensor<2x90xf32> {
  %y = kernel.dequantize %bytes, %scales, %scales {bits = 4 : i64}
      : (tensor<2x3x16xi8>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x90xf32>
  return %y : tensor<2x90xf32>
}

// CHECK: kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [4, 8], block = 4, depth = 64, unroll = 1, spill, grain = 1>} {
// CHECK:   kernel.unpack %{{.*}} {packing = #kernel.packing<contraction, width = 8>} : tensor<2x2x8xf32> to tensor<2x9xf32>
// CHECK:   kernel.yield
func.func @group(%a: tensor<4x2xf32>, %panels: tensor<2x2x8xf32>) -> tensor<4x9xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<4x9xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<4x9xf32>) -> tensor<4x9xf32>
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [4, 8], block = 4, depth = 64, unroll = 1, spill, grain = 1>} {
    %b = kernel.unpack %panels {packing = #kernel.packing<contraction, width = 8>} : tensor<2x2x8xf32> to tensor<2x9xf32>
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

// CHECK: kernel.chain tile = [8, 0] {
// CHECK-COUNT-2: kernel.group {
func.func @chain(%q: tensor<64x64xf32>, %k: tensor<64x64xf32>, %values: tensor<64x64xf32>) -> tensor<64x64xf32> {
  %zero = arith.constant 0.0 : f32
  %first_empty = tensor.empty() : tensor<64x64xf32>
  %first = linalg.fill ins(%zero : f32) outs(%first_empty : tensor<64x64xf32>) -> tensor<64x64xf32>
  %second_empty = tensor.empty() : tensor<64x64xf32>
  %second = linalg.fill ins(%zero : f32) outs(%second_empty : tensor<64x64xf32>) -> tensor<64x64xf32>
  %y = kernel.chain tile = [8, 0] {
    %scores = kernel.group {
      %0 = linalg.generic #matmul ins(%q, %k : tensor<64x64xf32>, tensor<64x64xf32>) outs(%first : tensor<64x64xf32>) {
      ^bb0(%u: f32, %v: f32, %sum: f32):
        %p = arith.mulf %u, %v : f32
        %s = arith.addf %sum, %p : f32
        linalg.yield %s : f32
      } -> tensor<64x64xf32>
      kernel.yield %0 : tensor<64x64xf32>
    } : tensor<64x64xf32>
    %r = kernel.group {
      %1 = linalg.generic #matmul ins(%scores, %values : tensor<64x64xf32>, tensor<64x64xf32>) outs(%second : tensor<64x64xf32>) {
      ^bb0(%u: f32, %v: f32, %sum: f32):
        %p = arith.mulf %u, %v : f32
        %s = arith.addf %sum, %p : f32
        linalg.yield %s : f32
      } -> tensor<64x64xf32>
      kernel.yield %1 : tensor<64x64xf32>
    } : tensor<64x64xf32>
    kernel.yield %r : tensor<64x64xf32>
  } : tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}

}
