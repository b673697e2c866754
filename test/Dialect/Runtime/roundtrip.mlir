// RUN: onnx-opt %s --mlir-print-op-generic | onnx-opt | FileCheck %s

func.func @main(%n: index, %list: i64) {
  // CHECK: runtime.entropy
  %key = runtime.entropy
  // CHECK-NEXT: runtime.input 1
  %input = runtime.input 1
  // CHECK-NEXT: %[[ROWS:.*]] = runtime.input_dim 1, 0
  %rows = runtime.input_dim 1, 0
  // CHECK-NEXT: %[[OUTPUT:.*]] = runtime.output 0[%[[ROWS]], %arg0]
  %output = runtime.output 0[%rows, %n]
  // CHECK-NEXT: runtime.call "onnxccUnbox"(%[[OUTPUT]], %arg1) : memref<?xi8>, i64
  %status = runtime.call "onnxccUnbox"(%output, %list) : memref<?xi8>, i64
  // CHECK-NEXT: runtime.arena %arg0
  %arena = runtime.arena %n
  // CHECK-NEXT: %[[BLOCK:.*]] = runtime.allocate %arg0
  %block = runtime.allocate %n
  // CHECK-NEXT: runtime.grow %[[BLOCK]], %arg0, %[[ROWS]]
  %grown = runtime.grow %block, %n, %rows
  // CHECK-NEXT: runtime.retain %[[BLOCK]]
  runtime.retain %block
  // CHECK-NEXT: runtime.release %[[BLOCK]]
  runtime.release %block
  // CHECK-NEXT: runtime.begin_span "map_0", "Relu", %arg0, %arg0, %[[ROWS]]
  runtime.begin_span "map_0", "Relu", %n, %n, %rows
  affine.parallel (%i) = (0) to (4) {
    // CHECK: runtime.scratch %arg0
    %scratch = runtime.scratch %n
  }
  // CHECK: runtime.end_span
  runtime.end_span
  return
}
