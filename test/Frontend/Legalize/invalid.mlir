// What verifies, and no importer would give.
// RUN: onnx-opt %s --legalize --split-input-file --verify-diagnostics

func.func @main(%x: tensor<2xf32>) -> !onnx.unknown {
  %0 = onnx.node "Self" domain "local" opset 1 (%x) : (tensor<2xf32>) -> !onnx.unknown
  return %0 : !onnx.unknown
}
func.func private @self(%x: !onnx.unknown) -> !onnx.unknown
    attributes {onnx.domain = "local", onnx.op_type = "Self"} {
  // expected-error @+1 {{is recursive}}
  %0 = onnx.node "Self" domain "local" opset 1 (%x) : (!onnx.unknown) -> !onnx.unknown
  return %0 : !onnx.unknown
}

// -----

func.func @main() -> !onnx.unknown {
  // expected-error @+1 {{expected tensor}}
  %0 = onnx.node "Constant" opset 13 () attrs {value = dense<1.0> : vector<2xf32>} : () -> !onnx.unknown
  return %0 : !onnx.unknown
}

// -----

func.func @main() -> !onnx.unknown {
  // expected-error @+1 {{the value is not a tensor of numbers}}
  %0 = onnx.node "constant" domain "stablehlo" opset 1 () attrs {value = dense<1> : tensor<2xi128>} : () -> !onnx.unknown
  return %0 : !onnx.unknown
}

// -----

// expected-error @+1 {{an input of type 'tensor<2xi7>' is not supported}}
func.func @main(%x: tensor<2xi7>) -> tensor<2xi7> {
  %0 = onnx.node "Abs" opset 13 (%x) : (tensor<2xi7>) -> tensor<2xi7>
  return %0 : tensor<2xi7>
}
