// RUN: onnx-opt %s --fold-constants | FileCheck %s

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: @division_by_zero
// CHECK: linalg.generic
func.func @division_by_zero() -> tensor<2xi32> {
  %x = arith.constant dense<[1, 0]> : tensor<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i32, %out: i32):
    %r = arith.divui %a, %a : i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @division_overflow
// CHECK: linalg.generic
func.func @division_overflow() -> tensor<2xi32> {
  %x = arith.constant dense<[1, -2147483648]> : tensor<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i32, %out: i32):
    %b = arith.constant -1 : i32
    %r = arith.divsi %a, %b : i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @wide_shift
// CHECK: linalg.generic
func.func @wide_shift() -> tensor<2xi32> {
  %x = arith.constant dense<[1, 32]> : tensor<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i32, %out: i32):
    %r = arith.shli %a, %a : i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @conversion_out_of_range
// CHECK: linalg.generic
func.func @conversion_out_of_range() -> tensor<2xi32> {
  %x = arith.constant dense<[1.0, 2147483648.0]> : tensor<2xf32>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xf32>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: f32, %out: i32):
    %r = arith.fptosi %a : f32 to i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @read_out_of_bounds
// CHECK: linalg.generic
func.func @read_out_of_bounds() -> tensor<2xi32> {
  %x = arith.constant dense<[0, 2]> : tensor<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i32, %out: i32):
    %i = arith.index_cast %a : i32 to index
    %r = tensor.extract %x[%i] : tensor<2xi32>
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @unknown_op
// CHECK: linalg.generic
func.func @unknown_op() -> tensor<2xi32> {
  %x = arith.constant dense<[1, 2]> : tensor<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i32, %out: i32):
    %r, %high = arith.mulsi_extended %a, %a : i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @elided
// CHECK: linalg.generic
func.func @elided() -> tensor<2xi32> {
  %x = arith.constant dense_resource<__elided__> : tensor<2xi32>
  %e = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%e : tensor<2xi32>) {
  ^bb0(%a: i32, %out: i32):
    %r = arith.addi %a, %a : i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: @init_of_loops
// CHECK: %[[INIT:.*]] = tensor.from_elements
// CHECK: kernel.loops outs(%[[INIT]]
func.func @init_of_loops() -> tensor<1xi32> {
  %one = arith.constant 1 : i32
  %init = tensor.from_elements %one : tensor<1xi32>
  %0 = kernel.loops outs(%init : tensor<1xi32>) {
  ^bb0(%buffer: memref<1xi32>):
  } -> tensor<1xi32>
  return %0 : tensor<1xi32>
}
