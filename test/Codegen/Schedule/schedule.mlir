// RUN: onnx-opt %s --schedule --mlir-print-local-scope | FileCheck %s
// RUN: onnx-opt %s --schedule=winograd=false | FileCheck %s --check-prefix=DIRECT --implicit-check-not='<winograd'
// RUN: onnx-opt %s --schedule=optimize=false | FileCheck %s --check-prefix=PLAIN

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
#conv = {
  indexing_maps = [affine_map<(h, w, f, y, x, c) -> (h + y, w + x, c)>,
                   affine_map<(h, w, f, y, x, c) -> (y, x, c, f)>,
                   affine_map<(h, w, f, y, x, c) -> (h, w, f)>],
  iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]}

module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {

// Twelve sums fill the registers, and a block of the panel an eighth of the cache.
// CHECK-LABEL: @packed_at_run_time
// CHECK: #kernel.schedule<contraction, tile = [6, 16], block = 24, depth = 512, unroll = 4, unroll_whole = 4, grain = 8065>
// PLAIN-LABEL: @packed_at_run_time
// PLAIN: #kernel.schedule<plain>
func.func @packed_at_run_time(%a: tensor<96x64xf32>, %b: tensor<64x192xf32>) -> tensor<96x192xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<96x192xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<96x192xf32>) -> tensor<96x192xf32>
  %y = kernel.group {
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

// CHECK-LABEL: @large_weights
// CHECK: #kernel.schedule<contraction, {{.*}} prefetch, panels_first, narrow, grain
func.func @large_weights(%a: tensor<96x384xf32>) -> tensor<96x384xf32> {
  %b = arith.constant dense<0.5> : tensor<384x384xf32>
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<96x384xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<96x384xf32>) -> tensor<96x384xf32>
  %y = kernel.group {
    %0 = linalg.generic #matmul ins(%a, %b : tensor<96x384xf32>, tensor<384x384xf32>) outs(%init : tensor<96x384xf32>) {
    ^bb0(%u: f32, %v: f32, %sum: f32):
      %p = arith.mulf %u, %v : f32
      %s = arith.addf %sum, %p : f32
      linalg.yield %s : f32
    } -> tensor<96x384xf32>
    kernel.yield %0 : tensor<96x384xf32>
  } : tensor<96x384xf32>
  return %y : tensor<96x384xf32>
}

// CHECK-LABEL: @convolution
// CHECK: #kernel.schedule<winograd, results = [4, 4], tiles = 28, tile = [
// DIRECT-LABEL: @convolution
// DIRECT: #kernel.schedule<contraction,
func.func @convolution(%a: tensor<58x58x64xf32>) -> tensor<56x56x64xf32> {
  %b = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<56x56x64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<56x56x64xf32>) -> tensor<56x56x64xf32>
  %y = kernel.group {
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

// CHECK-LABEL: @whole_numbers
// CHECK: #kernel.schedule<contraction,
func.func @whole_numbers(%a: tensor<58x58x64xf32>) -> tensor<56x56x64xf32> {
  %b = arith.constant dense<1.0> : tensor<3x3x64x64xf32>
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<56x56x64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<56x56x64xf32>) -> tensor<56x56x64xf32>
  %y = kernel.group {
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

// CHECK-LABEL: @along_memory
// CHECK: #kernel.schedule<rows, unroll = [4], grain = 3640>
func.func @along_memory(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  %y = kernel.group {
    %0 = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}
        ins(%x : tensor<64x512xf32>) outs(%init : tensor<64xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.addf %u, %v : f32
      linalg.yield %w : f32
    } -> tensor<64xf32>
    kernel.yield %0 : tensor<64xf32>
  } : tensor<64xf32>
  return %y : tensor<64xf32>
}

// CHECK-LABEL: @across_memory
// CHECK: #kernel.schedule<window, rows = 4, unroll = 4, unroll_whole = 16, block = 80, grain = 42>
func.func @across_memory(%x: tensor<64x512xf32>) -> tensor<512xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<512xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<512xf32>) -> tensor<512xf32>
  %y = kernel.group {
    %0 = linalg.generic {indexing_maps = [#ji, #i], iterator_types = ["parallel", "reduction"]}
        ins(%x : tensor<64x512xf32>) outs(%init : tensor<512xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.addf %u, %v : f32
      linalg.yield %w : f32
    } -> tensor<512xf32>
    kernel.yield %0 : tensor<512xf32>
  } : tensor<512xf32>
  return %y : tensor<512xf32>
}

// CHECK-LABEL: @transposition
// CHECK: #kernel.schedule<map, unroll = 1, transpose, block = 128, grain = 1024>
func.func @transposition(%x: tensor<64x512xf32>) -> tensor<512x64xf32> {
  %init = tensor.empty() : tensor<512x64xf32>
  %y = kernel.group {
    %0 = linalg.generic {indexing_maps = [#ji, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%x : tensor<64x512xf32>) outs(%init : tensor<512x64xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<512x64xf32>
    kernel.yield %0 : tensor<512x64xf32>
  } : tensor<512x64xf32>
  return %y : tensor<512x64xf32>
}

// A generator that is only named gets its parameters, whatever the options.
// CHECK-LABEL: @named
// CHECK: #kernel.schedule<window, rows = 4,
// PLAIN-LABEL: @named
// PLAIN: #kernel.schedule<window, rows = 4,
func.func @named(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  %y = kernel.group attributes {schedule = #kernel.schedule<window>} {
    %0 = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}
        ins(%x : tensor<64x512xf32>) outs(%init : tensor<64xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.addf %u, %v : f32
      linalg.yield %w : f32
    } -> tensor<64xf32>
    kernel.yield %0 : tensor<64xf32>
  } : tensor<64xf32>
  return %y : tensor<64xf32>
}

// CHECK-LABEL: @given
// CHECK: #kernel.schedule<rows, unroll = [3], grain = 5>
func.func @given(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  %y = kernel.group attributes {schedule = #kernel.schedule<rows, unroll = [3], grain = 5>} {
    %0 = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}
        ins(%x : tensor<64x512xf32>) outs(%init : tensor<64xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.addf %u, %v : f32
      linalg.yield %w : f32
    } -> tensor<64xf32>
    kernel.yield %0 : tensor<64xf32>
  } : tensor<64xf32>
  return %y : tensor<64xf32>
}

}
