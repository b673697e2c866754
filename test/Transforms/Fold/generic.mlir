// RUN: onnx-opt %s --fold-constants --split-input-file | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=tensor.empty

#id = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
#transposed = affine_map<(i, j) -> (j, i)>

// CHECK-LABEL: @chain
// CHECK-NEXT: %[[R:.*]] = arith.constant dense<{{\[}}[20, 80], [400, 1000], [6000, 12000]]>
// CHECK-NEXT: return %[[R]]
func.func @chain() -> tensor<3x2xi32> {
  %w = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %scale = arith.constant dense<[10, 100, 1000]> : tensor<3xi32>
  %two = arith.constant 2 : i32
  %e0 = tensor.empty() : tensor<2x3xi32>
  %0 = linalg.generic {indexing_maps = [#id, #row, #id], iterator_types = ["parallel", "parallel"]}
      ins(%w, %scale : tensor<2x3xi32>, tensor<3xi32>) outs(%e0 : tensor<2x3xi32>) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %product = arith.muli %a, %b : i32
    %doubled = arith.muli %product, %two : i32
    linalg.yield %doubled : i32
  } -> tensor<2x3xi32>
  %e1 = tensor.empty() : tensor<3x2xi32>
  %1 = linalg.generic {indexing_maps = [#id, #transposed], iterator_types = ["parallel", "parallel"]}
      ins(%0 : tensor<2x3xi32>) outs(%e1 : tensor<3x2xi32>) {
  ^bb0(%a: i32, %out: i32):
    linalg.yield %a : i32
  } -> tensor<3x2xi32>
  return %1 : tensor<3x2xi32>
}

// -----

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @reverse_by_index
// CHECK-NEXT: dense<[false, true, true]>
func.func @reverse_by_index() -> tensor<3xi1> {
  %table = arith.constant dense<[true, true, false]> : tensor<3xi1>
  %e = tensor.empty() : tensor<3xi1>
  %0 = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%e : tensor<3xi1>) {
  ^bb0(%out: i1):
    %last = arith.constant 2 : index
    %i = linalg.index 0 : index
    %from = arith.subi %last, %i : index
    %element = tensor.extract %table[%from] : tensor<3xi1>
    linalg.yield %element : i1
  } -> tensor<3xi1>
  return %0 : tensor<3xi1>
}

// -----

#window = affine_map<(i, k) -> (2 * i + k + 1)>
#k = affine_map<(i, k) -> (k)>
#i = affine_map<(i, k) -> (i)>

// The window's extent comes from a tensor that is never read.
// CHECK-LABEL: @window_sum
// CHECK-NEXT: dense<[114, 156]>
// CHECK-NEXT: dense<100> : tensor<2xi32>
func.func @window_sum() -> (tensor<2xi32>, tensor<2xi32>) {
  %x = arith.constant dense<[1, 2, 4, 8, 16, 32]> : tensor<6xi32>
  %start = arith.constant 100 : i32
  %e = tensor.empty() : tensor<2xi32>
  %init = linalg.fill ins(%start : i32) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  %three = tensor.empty() : tensor<3xi32>
  %0 = linalg.generic {indexing_maps = [#window, #k, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x, %three : tensor<6xi32>, tensor<3xi32>) outs(%init : tensor<2xi32>) {
  ^bb0(%a: i32, %unused: i32, %sum: i32):
    %next = arith.addi %a, %sum : i32
    linalg.yield %next : i32
  } -> tensor<2xi32>
  %zero = tensor.empty() : tensor<0xi32>
  %1 = linalg.generic {indexing_maps = [#window, #k, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x, %zero : tensor<6xi32>, tensor<0xi32>) outs(%init : tensor<2xi32>) {
  ^bb0(%a: i32, %unused: i32, %sum: i32):
    %next = arith.addi %a, %sum : i32
    linalg.yield %next : i32
  } -> tensor<2xi32>
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}

// -----

#id = affine_map<(i) -> (i)>

// By way of a double, 2^62 + 2^38 + 1 would round twice, and end up at 2^62.
// CHECK-LABEL: @rounds_once
// CHECK-NEXT: dense<[1585446913, -562036735]>
func.func @rounds_once() -> tensor<2xi32> {
  %x = arith.constant dense<[4611686293305294849, -4611686293305294849]> : tensor<2xi64>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi64>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i64, %out: i32):
    %real = arith.sitofp %a : i64 to f32
    %bits = arith.bitcast %real : f32 to i32
    linalg.yield %bits : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
