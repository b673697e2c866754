// RUN: onnx-opt %s --split-input-file --verify-diagnostics --form-quantized-products \
// RUN:   | FileCheck %s --implicit-check-not=izeLinear

// CHECK-LABEL: onnx.name = "convolution"
// CHECK: %[[SUMS:.*]] = onnx.ConvInteger(%arg0, %arg1, {{.*}}strides = array<i64: 2>
// CHECK: %[[FLOATS:.*]] = onnx.Cast(%[[SUMS]])
// The two scales and the result's are one factor.
// CHECK: %[[FACTOR:.*]] = onnx.constant dense<1.250000e-01>
// CHECK: onnx.Mul(%[[FLOATS]], %[[FACTOR]])
// CHECK-NOT: onnx.Div
// CHECK: return
func.func @main(%x: tensor<1x4x9xui8> {onnx.name = "convolution"},
                %w: tensor<2x4x3xi8>) -> tensor<1x2x4xui8> {
  %none = onnx.none
  %half = onnx.constant dense<0.5> : tensor<f32>
  %two = onnx.constant dense<2.0> : tensor<f32>
  %a = onnx.DequantizeLinear(%x, %half, %none)
      : (tensor<1x4x9xui8>, tensor<f32>, none) -> tensor<1x4x9xf32>
  %b = onnx.DequantizeLinear(%w, %half, %none)
      : (tensor<2x4x3xi8>, tensor<f32>, none) -> tensor<2x4x3xf32>
  %y = onnx.Conv(%a, %b, %none) {strides = array<i64: 2>}
      : (tensor<1x4x9xf32>, tensor<2x4x3xf32>, none) -> tensor<1x2x4xf32>
  %q = onnx.QuantizeLinear(%y, %two, %none)
      : (tensor<1x2x4xf32>, tensor<f32>, none) -> tensor<1x2x4xui8>
  return %q : tensor<1x2x4xui8>
}

// -----

// Scales along the axis that is summed leave the product in floats.
// CHECK-LABEL: onnx.name = "products"
// CHECK: onnx.MatMulInteger(%arg0, %arg1,
// CHECK: %[[TURNED:.*]] = onnx.Transpose(%arg1)
// CHECK: onnx.MatMulInteger(%arg0, %[[TURNED]],
// CHECK: onnx.MatMul(
func.func @main(%x: tensor<?x4xui8> {onnx.name = "products"},
                %w: tensor<4x4xi8>, %scales: tensor<4xf32>)
    -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) {
  %none = onnx.none
  %half = onnx.constant dense<0.5> : tensor<f32>
  %a = onnx.DequantizeLinear(%x, %half, %none)
      : (tensor<?x4xui8>, tensor<f32>, none) -> tensor<?x4xf32>
  %columns = onnx.DequantizeLinear(%w, %scales, %none)
      : (tensor<4x4xi8>, tensor<4xf32>, none) -> tensor<4x4xf32>
  %rows = onnx.DequantizeLinear(%w, %scales, %none) {axis = 0}
      : (tensor<4x4xi8>, tensor<4xf32>, none) -> tensor<4x4xf32>
  %0 = onnx.MatMul(%a, %columns)
      : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  %1 = onnx.Gemm(%a, %rows, %none) {transB = 1}
      : (tensor<?x4xf32>, tensor<4x4xf32>, none) -> tensor<?x4xf32>
  %2 = onnx.MatMul(%a, %rows)
      : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
  return %0, %1, %2 : tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>
}

// -----

// CHECK-LABEL: onnx.name = "blocks"
// CHECK: onnx.DequantizeBlocks({{.*}}bits = 4 : i64, columns = 32
// CHECK: onnx.MatMul(%arg0,
func.func @main(%x: tensor<1x32xf32> {onnx.name = "blocks"}) -> tensor<1x8xf32> {
  %none = onnx.none
  %w = onnx.constant dense<3> : tensor<32x8xi4>
  %scales = onnx.constant dense<0.5> : tensor<2x8xf32>
  %b = onnx.DequantizeLinear(%w, %scales, %none) {axis = 0, block_size = 16}
      : (tensor<32x8xi4>, tensor<2x8xf32>, none) -> tensor<32x8xf32>
  %y = onnx.MatMul(%x, %b) : (tensor<1x32xf32>, tensor<32x8xf32>) -> tensor<1x8xf32>
  return %y : tensor<1x8xf32>
}

// -----

// CHECK-LABEL: onnx.name = "pool"
// CHECK-NOT: onnx.Cast
// CHECK: %[[BYTES:[0-9a-z_]*]]{{.*}} = onnx.MaxPool(%arg0)
// CHECK-NEXT: return %[[BYTES]]
func.func @main(%x: tensor<1x2x4xui8> {onnx.name = "pool"}) -> tensor<1x2x3xui8> {
  %none = onnx.none
  %half = onnx.constant dense<0.5> : tensor<f32>
  %a = onnx.DequantizeLinear(%x, %half, %none)
      : (tensor<1x2x4xui8>, tensor<f32>, none) -> tensor<1x2x4xf32>
  %y, %indices = onnx.MaxPool(%a) {kernel_shape = array<i64: 2>}
      : (tensor<1x2x4xf32>) -> (tensor<1x2x3xf32>, none)
  %q = onnx.QuantizeLinear(%y, %half, %none)
      : (tensor<1x2x3xf32>, tensor<f32>, none) -> tensor<1x2x3xui8>
  return %q : tensor<1x2x3xui8>
}

// -----

func.func @main(%x: tensor<2x4xi8>, %scales: tensor<3xf32>) -> tensor<2x4xf32> {
  %none = onnx.none
  // expected-error @+1 {{x_scale has extent 3 at axis 0, expected 4}}
  %y = onnx.DequantizeLinear(%x, %scales, %none)
      : (tensor<2x4xi8>, tensor<3xf32>, none) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}
