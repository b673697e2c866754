// A named CPU has its own caches, and a level of the architecture modest ones.
// RUN: onnx-translate %s --emit=schedule --cpu haswell | FileCheck %s -DL1=32768 -DL2=262144
// RUN: onnx-translate %s --emit=schedule --cpu znver5 | FileCheck %s -DL1=49152 -DL2=1048576
// RUN: onnx-translate %s --emit=schedule --cpu sapphirerapids | FileCheck %s -DL1=49152 -DL2=2097152
// RUN: onnx-translate %s --emit=schedule --cpu x86-64-v3 | FileCheck %s -DL1=32768 -DL2=524288
// RUN: onnx-translate %s --emit=schedule --target aarch64 --cpu neoverse-n1 | FileCheck %s -DL1=65536 -DL2=1048576
// CHECK: l1_bytes = [[L1]] : i64, l2_bytes = [[L2]] : i64

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tensor.cast %x : tensor<4xf32> to tensor<4xf32>
  return %y : tensor<4xf32>
}
