// RUN: onnx-opt %s --split-input-file --verify-diagnostics

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  // expected-error @+1 {{cannot be emitted by the generator "fast", expected rows or window or plain}}
  %y = kernel.group attributes {schedule = #kernel.schedule<fast>} {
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

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  // expected-error @+1 {{cannot be emitted by the generator "contraction"}}
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction>} {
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

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  // expected-error @+1 {{expected `grain` from 1 to}}
  %y = kernel.group attributes {schedule = #kernel.schedule<rows, unroll = [4]>} {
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

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  // expected-error @+1 {{expected `unroll` as a list of numbers from 1 to 16}}
  %y = kernel.group attributes {schedule = #kernel.schedule<rows, unroll = [0], grain = 1>} {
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

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  // expected-error @+1 {{expected `unroll` for each of the 1 generics}}
  %y = kernel.group attributes {schedule = #kernel.schedule<rows, unroll = [4, 4], grain = 1>} {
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

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<64x512xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<64xf32>) -> tensor<64xf32>
  // expected-error @+1 {{its generator has no parameter "depth"}}
  %y = kernel.group attributes {schedule = #kernel.schedule<rows, unroll = [4], grain = 1, depth = 8>} {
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

// -----

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {
func.func @f(%a: tensor<96x64xf32>, %b: tensor<64x192xf32>) -> tensor<96x192xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<96x192xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<96x192xf32>) -> tensor<96x192xf32>
  // expected-error @+1 {{the tile has 20 columns, expected a multiple of the target's 8 lanes}}
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [4, 20], block = 4, depth = 64, unroll = 1, grain = 1>} {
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

// -----

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {
func.func @f(%a: tensor<96x64xf32>, %b: tensor<64x192xf32>) -> tensor<96x192xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<96x192xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<96x192xf32>) -> tensor<96x192xf32>
  // expected-error @+1 {{the tile has 5 rows, and the target's registers hold 4 of 24 columns}}
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [5, 24], block = 4, depth = 64, unroll = 1, grain = 1>} {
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

// -----

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {
func.func @f(%a: tensor<96x64xf32>, %b: tensor<64x192xf32>) -> tensor<96x192xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<96x192xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<96x192xf32>) -> tensor<96x192xf32>
  // expected-error @+1 {{the depth is 4096, and a sum of floats drifts past 1024 terms}}
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [4, 24], block = 4, depth = 4096, unroll = 1, grain = 1>} {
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

// -----

#conv = {
  indexing_maps = [affine_map<(h, w, f, y, x, c) -> (h + y, w + x, c)>,
                   affine_map<(h, w, f, y, x, c) -> (y, x, c, f)>,
                   affine_map<(h, w, f, y, x, c) -> (h, w, f)>],
  iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {
func.func @f(%a: tensor<58x58x64xf32>) -> tensor<56x56x64xf32> {
  %b = arith.constant dense<0.5> : tensor<3x3x64x64xf32>
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<56x56x64xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<56x56x64xf32>) -> tensor<56x56x64xf32>
  // expected-error @+1 {{expected `results` of [2, 2] or [2, 4] or [4, 2] or [4, 4]}}
  %y = kernel.group attributes {schedule = #kernel.schedule<winograd, results = [3, 3], tiles = 8, tile = [4, 16], block = 4, depth = 64, unroll = 1>} {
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
}

// -----

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {
func.func @f(%a: tensor<4x2xf32>, %panels: tensor<2x2x8xf32>) -> tensor<4x9xf32> {
  %zero = arith.constant 0.0 : f32
  %init_empty = tensor.empty() : tensor<4x9xf32>
  %init = linalg.fill ins(%zero : f32) outs(%init_empty : tensor<4x9xf32>) -> tensor<4x9xf32>
  // expected-error @+1 {{it reads weights that are packed as #kernel.packing<contraction, width = 16>}}
  %y = kernel.group attributes {schedule = #kernel.schedule<contraction, tile = [4, 16], block = 4, depth = 64, unroll = 1, grain = 1>} {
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
}

// -----

#a = affine_map<(i, j, k) -> (i, k)>
#b = affine_map<(i, j, k) -> (k, j)>
#c = affine_map<(i, j, k) -> (i, j)>
#matmul = {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
func.func @f(%q: tensor<64x64xf32>, %k: tensor<64x64xf32>, %values: tensor<64x64xf32>) -> tensor<64x64xf32> {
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
    // expected-error @+1 {{cannot be emitted by the generator "plain", expected contraction or window}}
    %r = kernel.group attributes {schedule = #kernel.schedule<plain>} {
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
