// RUN: onnx-opt %s --print-operators | FileCheck %s --match-full-lines

// CHECK: Softmax 11 expansion
// CHECK: Softmax 13 primitive
// CHECK: Squeeze 11 primitive upgraded
module {}
