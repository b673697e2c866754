// RUN: onnx-opt %s --split-input-file --verify-diagnostics

func.func @check(%holds: i1, %size: index) {
  // expected-error @+1 {{has a brace in its message that names none of its 1 values}}
  kernel.check %holds, "{1}" (%size : index)
  return
}

// -----

func.func @f(%holds: i1) {
  affine.parallel (%i) = (0) to (4) {
    // expected-error @+1 {{cannot end a call from a linalg op or a parallel loop}}
    kernel.check %holds, ""
  }
  return
}

// -----

func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{expects one row-major memref for each operand}}
  %y = kernel.loops outs(%x : tensor<4xf32>) {
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{expects an input to update}}
  %y = kernel.loops outs(%x : tensor<4xf32>) {
  ^bb0(%to: memref<4xf32>):
  } {updates_input} -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @dequantize(%bytes: tensor<2x3x16xi8>, %scales: tensor<2x3xf32>) -> tensor<2x90xf32> {
  // expected-error @+1 {{expects fields of 2, 4 or 8 bits}}
  %y = kernel.dequantize %bytes, %scales, %scales {bits = 3 : i64}
      : (tensor<2x3x16xi8>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x90xf32>
  return %y : tensor<2x90xf32>
}

// -----

func.func @dequantize(%bytes: tensor<2x3x16xi8>, %scales: tensor<2x2xf32>) -> tensor<2x90xf32> {
  // expected-error @+1 {{expects a scale and a zero point for each block}}
  %y = kernel.dequantize %bytes, %scales, %scales {bits = 4 : i64}
      : (tensor<2x3x16xi8>, tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x90xf32>
  return %y : tensor<2x90xf32>
}

// -----

func.func @dequantize(%bytes: tensor<2x3x16xi8>, %scales: tensor<2x3xf32>) -> tensor<2x97xf32> {
  // expected-error @+1 {{expects blocks that cover the rows of its result}}
  %y = kernel.dequantize %bytes, %scales, %scales {bits = 4 : i64}
      : (tensor<2x3x16xi8>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x97xf32>
  return %y : tensor<2x97xf32>
}

// -----

func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{expects a linalg.generic}}
  %y = kernel.group {
    kernel.yield %x : tensor<4x4xf32>
  } : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{holds tensor.empty, expected generics that give one tensor}}
  %y = kernel.group {
    %0 = tensor.empty() : tensor<4x4xf32>
    kernel.yield %0 : tensor<4x4xf32>
  } : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{must yield results of its generics, each once}}
  %y = kernel.group {
    %0 = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<4x4xf32>
    kernel.yield %x : tensor<4x4xf32>
  } : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{must yield the result of its last generic}}
  %y = kernel.group {
    %0 = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<4x4xf32>
    %1 = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%0 : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<4x4xf32>
    kernel.yield %0 : tensor<4x4xf32>
  } : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{neither a reduction with its epilogue, nor the stages of a row}}
  %y = kernel.group {
    %0 = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<4x4xf32>
    %1 = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%0 : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<4x4xf32>
    kernel.yield %1 : tensor<4x4xf32>
  } : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<4x4xf32>) -> tensor<4xf32> {
  %y = kernel.group {
    %0 = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<4x4xf32>
    // expected-error @+1 {{expects one value of the type of each result}}
    kernel.yield %0 : tensor<4x4xf32>
  } : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
func.func @f(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = kernel.group {
    // expected-error @+1 {{expects one use, by the first generic of its group}}
    %b = kernel.unpack %x {packing = #kernel.packing<contraction>} : tensor<4x4xf32> to tensor<4x4xf32>
    %0 = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
        ins(%x : tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
    ^bb0(%u: f32, %v: f32):
      %w = arith.negf %u : f32
      linalg.yield %w : f32
    } -> tensor<4x4xf32>
    kernel.yield %0 : tensor<4x4xf32>
  } : tensor<4x4xf32>
  return %y : tensor<4x4xf32>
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
  // expected-error @+1 {{expects a tile size for each axis of its result}}
  %y = kernel.chain tile = [8] {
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
  // expected-error @+1 {{cannot cut axis 1 into tiles of 8}}
  %y = kernel.chain tile = [8, 8] {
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
  // expected-error @+1 {{expects only the next group to read each result}}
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
      %1 = linalg.generic #matmul ins(%q, %values : tensor<64x64xf32>, tensor<64x64xf32>) outs(%second : tensor<64x64xf32>) {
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

// -----

// expected-error @+1 {{parameter "grain" is given twice}}
module attributes {test.schedule = #kernel.schedule<rows, grain = 1, grain = 2>} {}
