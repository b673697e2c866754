// MLIR that parses, but is not a model.
// RUN: rm -rf %t && split-file %s %t
// DEFINE: %{case} =
// DEFINE: %{refused} = not onnx-translate %t/%{case} --emit=import -o - 2>&1 | FileCheck %t/%{case}

//--- elided
// REDEFINE: %{case} = elided
// RUN: %{refused}
// CHECK: resource "w" has no data
func.func @main() -> tensor<4xf32> {
  %0 = onnx.constant dense_resource<w> : tensor<4xf32>
  return %0 : tensor<4xf32>
}

//--- short-resource
// REDEFINE: %{case} = short-resource
// RUN: %{refused}
// CHECK: resource "w" has 4 bytes, which is not a
func.func @main() -> tensor<4xf32> {
  %0 = onnx.constant dense_resource<w> : tensor<4xf32>
  return %0 : tensor<4xf32>
}
{-# dialect_resources: {builtin: {w: "0x0400000000000000"}} #-}

//--- no-main
// REDEFINE: %{case} = no-main
// RUN: %{refused}
// CHECK: expected a `func.func @main`
func.func private @main()
