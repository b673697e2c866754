// The custom form, the generic form and bytecode all read back the same.
// RUN: onnx-opt %s -o %t.mlir
// RUN: onnx-opt %s --mlir-print-op-generic | onnx-opt | diff - %t.mlir
// RUN: onnx-opt %s --emit-bytecode | onnx-opt | diff - %t.mlir
// RUN: onnx-opt %t.mlir | FileCheck %s

// CHECK-LABEL: @nodes
// CHECK: onnx.node "Twist" domain "acme" overload "fast" opset 2 (%arg0, %{{.*}}) attrs {turns = 2 : i64} {onnx.hints = [tensor<2xf32>]}
// CHECK: onnx.node "If" opset 21 (%arg1) graphs ["else_branch", "then_branch"] {
// CHECK: onnx.Relu(%{{.*}}) : (!onnx.unknown) -> !onnx.unknown
func.func @nodes(%x: tensor<*xf32>, %c: tensor<i1>) -> !onnx.unknown {
  %none = onnx.none
  %0 = onnx.node "Twist" domain "acme" overload "fast" opset 2 (%x, %none) attrs {turns = 2}
      {onnx.hints = [tensor<2xf32>]} : (tensor<*xf32>, none) -> !onnx.unknown
  %1 = onnx.node "If" opset 21 (%c) graphs ["else_branch", "then_branch"] {
    onnx.yield %0 : !onnx.unknown
  }, {
    onnx.yield %x : tensor<*xf32>
  } : (tensor<i1>) -> !onnx.unknown
  %2 = onnx.Relu(%1) : (!onnx.unknown) -> !onnx.unknown
  return %2 : !onnx.unknown
}

// A result may be more precise than the operands' types alone tell.
// CHECK-LABEL: @operators
// CHECK: onnx.MaxPool(%arg0) {kernel_shape = array<i64: 2>} : (tensor<?x3x8xf32>) -> (tensor<?x3x7xf32>, none)
// CHECK: onnx.Reshape(%{{.*}}, %arg1) : (tensor<?x3x7xf32>, tensor<2xi64>) -> tensor<?x21xf32>
// CHECK: onnx.Narrow(%{{.*}}) {to = 10 : i64} : (tensor<?x21xf32>) -> tensor<?x21xf16>
// CHECK: onnx.check %arg2, "{0} is odd"(%{{.*}} : tensor<i64>) : tensor<i1>
func.func @operators(%x: tensor<?x3x8xf32> {onnx.name = "x", onnx.dims = ["n", "", ""]},
                     %shape: tensor<2xi64>, %c: tensor<i1>) -> tensor<?x21xf16> {
  %0:2 = onnx.MaxPool(%x) {kernel_shape = array<i64: 2>} : (tensor<?x3x8xf32>) -> (tensor<?x3x7xf32>, none)
  %1 = onnx.Reshape(%0#0, %shape) : (tensor<?x3x7xf32>, tensor<2xi64>) -> tensor<?x21xf32>
  %2 = onnx.Narrow(%1) {to = 10} : (tensor<?x21xf32>) -> tensor<?x21xf16>
  %three = onnx.constant dense<3> : tensor<i64>
  onnx.check %c, "{0} is odd"(%three : tensor<i64>) : tensor<i1>
  return %2 : tensor<?x21xf16>
}

// CHECK-LABEL: @containers
// CHECK-SAME:  !onnx.map<!onnx.string, tensor<f32>>
// CHECK: onnx.Loop(%arg0, %{{.*}}, %{{.*}}) ({
// CHECK: onnx.Optional(%{{.*}}) {{.*}} -> !onnx.optional<!onnx.sequence<tensor<2xf32>>>
func.func @containers(%n: tensor<i64>, %x: tensor<2xf32>, %map: !onnx.map<!onnx.string, tensor<f32>>) {
  %none = onnx.none
  %empty = onnx.SequenceEmpty() : () -> !onnx.sequence<f32>
  %0:2 = onnx.Loop(%n, %none, %empty) ({
  ^bb0(%i: tensor<i64>, %c: tensor<i1>, %list: !onnx.sequence<tensor<2xf32>>):
    %more = onnx.SequenceInsert(%list, %x, %none)
        : (!onnx.sequence<tensor<2xf32>>, tensor<2xf32>, none) -> !onnx.sequence<tensor<2xf32>>
    onnx.yield %c, %more, %x : tensor<i1>, !onnx.sequence<tensor<2xf32>>, tensor<2xf32>
  }) : (tensor<i64>, none, !onnx.sequence<f32>) -> (!onnx.sequence<tensor<2xf32>>, tensor<?x2xf32>)
  %1 = onnx.Optional(%0#0) : (!onnx.sequence<tensor<2xf32>>) -> !onnx.optional<!onnx.sequence<tensor<2xf32>>>
  return
}
