// RUN: onnx-opt %s --split-input-file --verify-diagnostics \
// RUN:   --lower-runtime-calls | FileCheck %s

// CHECK: llvm.mlir.global private constant @[[MESSAGE:.*]]("n is {0}\00")

// CHECK: func.func private @onnxcc.kernel(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: index) -> i32
// CHECK: cf.cond_br %{{.*}}, ^[[GOOD:.*]], ^[[BAD:.*]]
// CHECK: ^[[GOOD]]:
// CHECK-NEXT: llvm.mlir.constant(0 : i32)
// CHECK: ^[[BAD]]:
// CHECK: llvm.mlir.addressof @[[MESSAGE]]
// CHECK: llvm.call @onnxccFail(%arg0,
func.func private @kernel(%x: memref<?xi8>, %n: index) {
  %limit = arith.constant 9 : index
  %ok = arith.cmpi slt, %n, %limit : index
  kernel.check %ok, "n is {0}"(%n : index)
  return
}

// Each step that can fail leaves through one block.
// CHECK: func.func @onnxcc.main(%[[CONTEXT:.*]]: !llvm.ptr) -> i32
// CHECK: llvm.call @onnxccInputDim(%[[CONTEXT]],
// CHECK: %[[ARENA:.*]] = llvm.call @onnxccArena(%[[CONTEXT]],
// CHECK: cf.cond_br %{{.*}}, ^{{.*}}, ^[[FAILURE:.*]]
// CHECK: call @onnxcc.kernel(%[[CONTEXT]], %[[ARENA]],
// CHECK: cf.cond_br %{{.*}}, ^{{.*}}, ^[[FAILURE]]
// CHECK: ^[[FAILURE]]:
// CHECK-NEXT: llvm.mlir.constant(1 : i32)
func.func @main() {
  %n = runtime.input_dim 0, 0
  %arena = runtime.arena %n
  func.call @kernel(%arena, %n) : (memref<?xi8>, index) -> ()
  return
}

// -----

// Equal weights are stored once, and unused ones not at all.
// CHECK: onnxcc.weights = [{data = dense<[1, 2]> : tensor<2xi32>, offset = 0 : i64},
// CHECK-SAME: {data = dense<[3, 4]> : tensor<2xi32>, offset = 64 : i64}]
// CHECK-NOT: memref.global
// CHECK: llvm.call @onnxccWeights
// CHECK-NOT: llvm.call @onnxccWeights
memref.global "private" constant @a : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @same : memref<2xi32> = dense<[1, 2]>
memref.global "private" constant @unused : memref<2xi32> = dense<[5, 6]>
memref.global "private" constant @b : memref<2xi32> = dense<[3, 4]>
func.func private @use(memref<2xi32>, memref<2xi32>, memref<2xi32>)
func.func @main() {
  %a = memref.get_global @a : memref<2xi32>
  %same = memref.get_global @same : memref<2xi32>
  %b = memref.get_global @b : memref<2xi32>
  func.call @use(%a, %same, %b) : (memref<2xi32>, memref<2xi32>, memref<2xi32>) -> ()
  return
}

// -----

// expected-error @+1 {{has no data; were the weights elided?}}
memref.global "private" constant @w : memref<2xi32> = dense_resource<__elided__>
func.func @main() {
  %w = memref.get_global @w : memref<2xi32>
  return
}

// -----

// expected-error @+1 {{must pass its data in buffers}}
func.func @main(%x: f32) -> f32 {
  return %x : f32
}
