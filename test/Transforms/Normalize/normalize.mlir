// RUN: onnx-opt %s --normalize-linalg --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// A sum starts from zero, and its init is added afterwards.
// CHECK: module attributes {onnxcc.stage = "linalg"}
// CHECK: @main(%[[A:.*]]: tensor<4x8xf32>, %[[C:.*]]: tensor<4x4xf32>, %[[B:.*]]: tensor<8x4xf32>)
// CHECK: %[[ZEROS:.*]] = linalg.fill
// CHECK: %[[SUM:.*]] = linalg.generic {{.*}} ins(%[[A]], %[[B]] : {{.*}}) outs(%[[ZEROS]] :
// CHECK: linalg.generic {{.*}} ins(%[[C]], %[[SUM]] :
func.func @main(%a: tensor<4x8xf32>, %c: tensor<4x4xf32>, %b: tensor<8x4xf32>) -> tensor<4x4xf32> {
  %y = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%c : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

func.func private @again(%a: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{is recursive}}
  %y = func.call @again(%a) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
  %y = func.call @again(%a) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func private @elsewhere() -> tensor<4xf32>
func.func @main() -> tensor<4xf32> {
  // expected-error @+1 {{calls a function that has no body}}
  %y = func.call @elsewhere() : () -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{has the type 'tensor<*xf32>', which is not supported}}
func.func @main(%a: tensor<*xf32>) -> tensor<*xf32> {
  return %a : tensor<*xf32>
}

// -----

func.func @main(%a: memref<4xf32>, %x: f32) {
  // expected-error @+1 {{must work on tensors}}
  linalg.fill ins(%x : f32) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @main(%a: tensor<4xf32>, %i: tensor<2x1xindex>) -> tensor<2xf32> {
  // expected-error @+1 {{'tensor.gather' op is not supported}}
  %y = tensor.gather %a[%i] gather_dims([0]) : (tensor<4xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
