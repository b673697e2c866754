// RUN: onnx-opt %s --canonicalize --cse | FileCheck %s

!f = tensor<2x3xf32>
!s = tensor<f32>

// CHECK-LABEL: @identities
// CHECK-NEXT:  return %arg0
func.func @identities(%x: !f) -> !f {
  %none = onnx.none
  %one = onnx.constant dense<1.0> : tensor<3xf32>
  %zero = onnx.constant dense<0.0> : !s
  %minus = onnx.constant dense<-0.0> : !s
  %shape = onnx.constant dense<[2, -1]> : tensor<2xi64>
  %pads = onnx.constant dense<0> : tensor<4xi64>
  %0 = onnx.Mul(%one, %x) : (tensor<3xf32>, !f) -> !f
  %1 = onnx.Div(%0, %one) : (!f, tensor<3xf32>) -> !f
  %2 = onnx.Add(%1, %minus) : (!f, !s) -> !f
  %3 = onnx.Sub(%2, %zero) : (!f, !s) -> !f
  %4 = onnx.Neg(%3) : (!f) -> !f
  %5 = onnx.Neg(%4) : (!f) -> !f
  %6 = onnx.Transpose(%5) : (!f) -> tensor<3x2xf32>
  %7 = onnx.Transpose(%6) {perm = array<i64: -1, 0>} : (tensor<3x2xf32>) -> !f
  %8 = onnx.Reshape(%7, %shape) : (!f, tensor<2xi64>) -> !f
  %9 = onnx.Pad(%8, %pads, %none, %none) : (!f, tensor<4xi64>, none, none) -> !f
  %10 = onnx.Cast(%9) {to = 1} : (!f) -> !f
  %11 = onnx.Concat(%10) {axis = 0} : (!f) -> !f
  %12 = onnx.Identity(%11) : (!f) -> !f
  return %12 : !f
}

// Each of these would turn -0 into +0, or hide a NaN.
// CHECK-LABEL: @floats
// CHECK: onnx.Add
// CHECK: onnx.Sub
// CHECK: onnx.Mul
func.func @floats(%x: !f) -> (!f, !f, !f) {
  %zero = onnx.constant dense<0.0> : !s
  %minus = onnx.constant dense<-0.0> : !s
  %0 = onnx.Add(%x, %zero) : (!f, !s) -> !f
  %1 = onnx.Sub(%x, %minus) : (!f, !s) -> !f
  %2 = onnx.Mul(%x, %zero) : (!f, !s) -> !f
  return %0, %1, %2 : !f, !f, !f
}

// A Cast is where a half that was computed as a float rounds.
// CHECK-LABEL: @halves
// CHECK: onnx.Cast
func.func @halves(%x: tensor<2xf16>) -> tensor<2xf16> {
  %0 = onnx.Exp(%x) : (tensor<2xf16>) -> tensor<2xf16>
  %1 = onnx.Cast(%0) {to = 10} : (tensor<2xf16>) -> tensor<2xf16>
  return %1 : tensor<2xf16>
}

// One type on both sides does not make an identity.
// CHECK-LABEL: @same_types
// CHECK: onnx.Mul
// CHECK: onnx.Transpose
// CHECK: onnx.Slice
// CHECK: onnx.Reshape
func.func @same_types(%v: tensor<?xf32>, %m: tensor<2x2xf32>, %shape: tensor<2xi64>)
    -> (tensor<?xf32>, tensor<2x2xf32>) {
  %none = onnx.none
  %ones = onnx.constant dense<1.0> : tensor<3xf32>
  %back = onnx.constant dense<-1> : tensor<1xi64>
  %end = onnx.constant dense<-9> : tensor<1xi64>
  %0 = onnx.Mul(%v, %ones) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  %1 = onnx.Transpose(%m) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = onnx.Slice(%1, %back, %end, %none, %back)
      : (tensor<2x2xf32>, tensor<1xi64>, tensor<1xi64>, none, tensor<1xi64>) -> tensor<2x2xf32>
  %3 = onnx.Reshape(%2, %shape) : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<2x2xf32>
  return %0, %3 : tensor<?xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: @pure
// CHECK-NEXT:  %[[Y:.*]] = onnx.Exp
// CHECK-NEXT:  return %[[Y]], %[[Y]]
func.func @pure(%x: !f) -> (!f, !f) {
  %0 = onnx.Exp(%x) : (!f) -> !f
  %1 = onnx.Exp(%x) : (!f) -> !f
  %2 = onnx.Log(%x) : (!f) -> !f
  return %0, %1 : !f, !f
}

// CHECK-LABEL:   @effects
// CHECK-COUNT-2: onnx.RandomUniformLike
// CHECK-COUNT-2: onnx.node "RandomUniformLike"
// CHECK:         onnx.If
// CHECK:           onnx.check
func.func @effects(%x: !f, %c: tensor<i1>) -> (!f, !f, !f, !f) {
  %0 = onnx.RandomUniformLike(%x) : (!f) -> !f
  %1 = onnx.RandomUniformLike(%x) : (!f) -> !f
  %2 = onnx.node "RandomUniformLike" opset 1 (%x) : (!f) -> !f
  %3 = onnx.node "RandomUniformLike" opset 1 (%x) : (!f) -> !f
  onnx.If(%c) ({
    onnx.check %c, "no" : tensor<i1>
    onnx.yield
  }, {
    onnx.yield
  }) : (tensor<i1>) -> ()
  return %0, %1, %2, %3 : !f, !f, !f, !f
}

// A cycle does not fold for ever.
// CHECK: %[[CYCLE:.*]] = onnx.Identity(%[[CYCLE]])
%cycle = onnx.Identity(%cycle) : (tensor<i1>) -> tensor<i1>
onnx.check %cycle, "no" : tensor<i1>
