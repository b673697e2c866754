// What verifies, and --legalize would not leave.
// RUN: onnx-opt %s --lower-to-linalg --split-input-file --verify-diagnostics

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{expected the output of --legalize}}
  %0 = onnx.Relu(%x) : (tensor<2xf32>) -> !onnx.unknown
  %1 = onnx.Gather(%x, %0) : (tensor<2xf32>, !onnx.unknown) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

func.func @main() -> tensor<i1> {
  %none = onnx.none
  // expected-error @+1 {{input has type 'none', expected an optional}}
  %0 = onnx.OptionalHasElement(%none) : (none) -> tensor<i1>
  return %0 : tensor<i1>
}
