// RUN: onnx-opt %s --split-input-file --verify-diagnostics \
// RUN:   --outline-parallel-loops | FileCheck %s

// The closure holds a pointer and a scalar. The constant is copied.
// CHECK: func.func private @fill.task(%[[CLOSURE:[^:]*]]: !llvm.ptr {llvm.noalias}, %[[I:[^:]*]]: index
// CHECK-SAME: onnxcc.task
// CHECK: llvm.getelementptr %[[CLOSURE]]{{.*}}!llvm.struct<(f32, ptr)>
// CHECK: arith.constant 2.0
// CHECK: affine.store %{{.*}}[%[[I]]]
// CHECK: func.func @fill(
// CHECK: %[[N:.*]] = affine.min
// CHECK: %[[TASK:.*]] = constant @fill.task
// CHECK: call @onnxccParallel(%[[TASK]], %{{.*}}, %[[N]], %c0)
func.func @fill(%y: memref<?xf32>, %x: f32, %n: index) {
  %two = arith.constant 2.0 : f32
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %value = arith.mulf %x, %two : f32
    affine.store %value, %y[%i] : memref<?xf32>
  }
  return
}

// -----

// CHECK: func.func private @scratch.task({{.*}}: index, %[[SCRATCH:[^:]*]]: !llvm.ptr
// CHECK: unrealized_conversion_cast %[[SCRATCH]] : !llvm.ptr to memref<?xi8>
// CHECK: func.func @scratch(%[[BYTES:[^:]*]]: index
// CHECK: call @onnxccParallel({{.*}}, %c8, %[[BYTES]])
func.func @scratch(%bytes: index, %x: i8) {
  affine.parallel (%i) = (0) to (8) {
    %scratch = runtime.scratch %bytes
    affine.store %x, %scratch[0] : memref<?xi8>
  }
  return
}

// -----

func.func @strided() {
  // expected-error @+1 {{must count one index from 0 in steps of 1}}
  affine.parallel (%i) = (0) to (8) step (2) {
  }
  return
}

// -----

func.func @scratch_of_varying_size() {
  affine.parallel (%i) = (0) to (8) {
    // expected-error @+1 {{with a size from outside the loop}}
    %scratch = runtime.scratch %i
  }
  return
}

// -----

func.func @task_cannot_fail(%ok: i1) {
  affine.parallel (%i) = (0) to (8) {
    // expected-error @+1 {{cannot stand in a parallel loop}}
    %key = runtime.entropy
  }
  return
}
