// RUN: onnx-opt %s --fold-constants | FileCheck %s

#id = affine_map<(i) -> (i)>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
#j = affine_map<(i, j) -> (j)>

// CHECK-LABEL: @small_widening
// CHECK: dense<2.000000e+00> : tensor<65536xf32>
func.func @small_widening() -> tensor<65536xf32> {
  %x = arith.constant dense<2.0> : tensor<65536xf16>
  %e = tensor.empty() : tensor<65536xf32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<65536xf16>) outs(%e : tensor<65536xf32>) {
  ^bb0(%a: f16, %out: f32):
    %r = arith.extf %a : f16 to f32
    linalg.yield %r : f32
  } -> tensor<65536xf32>
  return %0 : tensor<65536xf32>
}

// CHECK-LABEL: @large_widening
// CHECK: arith.extf
func.func @large_widening() -> tensor<65537xf32> {
  %x = arith.constant dense<2.0> : tensor<65537xf16>
  %e = tensor.empty() : tensor<65537xf32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<65537xf16>) outs(%e : tensor<65537xf32>) {
  ^bb0(%a: f16, %out: f32):
    %r = arith.extf %a : f16 to f32
    linalg.yield %r : f32
  } -> tensor<65537xf32>
  return %0 : tensor<65537xf32>
}

// CHECK-LABEL: @large_narrowing
// CHECK: dense<2.000000e+00> : tensor<1000000xf16>
func.func @large_narrowing() -> tensor<1000000xf16> {
  %x = arith.constant dense<2.0> : tensor<1000000xf32>
  %e = tensor.empty() : tensor<1000000xf16>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<1000000xf32>) outs(%e : tensor<1000000xf16>) {
  ^bb0(%a: f32, %out: f16):
    %r = arith.truncf %a : f32 to f16
    linalg.yield %r : f16
  } -> tensor<1000000xf16>
  return %0 : tensor<1000000xf16>
}

// CHECK-LABEL: @large_broadcast
// CHECK: linalg.generic
func.func @large_broadcast() -> tensor<4096x4096xf32> {
  %x = arith.constant dense<2.0> : tensor<4096xf32>
  %e = tensor.empty() : tensor<4096x4096xf32>
  %0 = linalg.generic {indexing_maps = [#i, #j, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%x, %x : tensor<4096xf32>, tensor<4096xf32>) outs(%e : tensor<4096x4096xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4096x4096xf32>
  return %0 : tensor<4096x4096xf32>
}

// CHECK-LABEL: @much_work
// CHECK: %[[INIT:.*]] = linalg.fill
// CHECK: linalg.generic {{.*}} outs(%[[INIT]]
func.func @much_work() -> tensor<4096xf32> {
  %x = arith.constant dense<2.0> : tensor<4096xf32>
  %e = tensor.empty() : tensor<4096xf32>
  %zero = arith.constant 0.0 : f32
  %init = linalg.fill ins(%zero : f32) outs(%e : tensor<4096xf32>) -> tensor<4096xf32>
  %0 = linalg.generic {indexing_maps = [#j, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<4096xf32>) outs(%init : tensor<4096xf32>) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.addf %a, %out : f32
    linalg.yield %r : f32
  } -> tensor<4096xf32>
  return %0 : tensor<4096xf32>
}

// CHECK-LABEL: @long_sum
// CHECK: linalg.generic
func.func @long_sum() -> tensor<1xf32> {
  %x = arith.constant dense<0.1> : tensor<1x65537xf32>
  %e = tensor.empty() : tensor<1xf32>
  %zero = arith.constant 0.0 : f32
  %init = linalg.fill ins(%zero : f32) outs(%e : tensor<1xf32>) -> tensor<1xf32>
  %0 = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<1x65537xf32>) outs(%init : tensor<1xf32>) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.addf %a, %out : f32
    linalg.yield %r : f32
  } -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// CHECK-LABEL: @too_much_memory
// CHECK: linalg.generic
func.func @too_much_memory() -> tensor<1099511627776xf32> {
  %x = arith.constant dense<2.0> : tensor<1099511627776xf32>
  %e = tensor.empty() : tensor<1099511627776xf32>
  %0 = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%x : tensor<1099511627776xf32>) outs(%e : tensor<1099511627776xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %n = arith.index_cast %i : index to i64
    %r = arith.sitofp %n : i64 to f32
    linalg.yield %r : f32
  } -> tensor<1099511627776xf32>
  return %0 : tensor<1099511627776xf32>
}
