// RUN: onnx-opt %s --legalize --verify-legal --verify-diagnostics

// Each missing operator is reported once, and a node that only waits for one is not.
func.func @main(%x: tensor<2xf32> {onnx.name = "x"}) -> (!onnx.unknown {onnx.name = "y"}) {
  // expected-error-re @+1 {{operator "acme.Twist" is not supported{{.*}}(2 nodes use it)}}
  %0 = onnx.node "Twist" domain "acme" opset 1 (%x) : (tensor<2xf32>) -> !onnx.unknown
  %1 = onnx.node "Relu" opset 14 (%0) : (!onnx.unknown) -> !onnx.unknown
  // expected-note @+1 {{uses it too}}
  %2 = onnx.node "Twist" domain "acme" opset 1 (%1) : (!onnx.unknown) -> !onnx.unknown
  // expected-error @+1 {{operator "acme.Turn" is not supported}}
  %3 = onnx.node "Turn" domain "acme" opset 1 (%2) : (!onnx.unknown) -> !onnx.unknown
  return %3 : !onnx.unknown
}
