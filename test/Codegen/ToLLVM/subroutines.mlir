// RUN: onnx-opt %s --outline-parallel-loops --lower-runtime-calls | FileCheck %s

// Equal subroutines are one function, which has no context and no status.
// CHECK-LABEL: func.func private @onnxcc.kernel.task
// CHECK: call @onnxcc.subroutine_0({{.*}}) : (!llvm.ptr, index) -> ()
// CHECK-LABEL: func.func private @onnxcc.kernel(
// CHECK: call @onnxcc.subroutine_0({{.*}}) : (!llvm.ptr, index) -> ()
// CHECK: call @onnxcc.subroutine_1({{.*}}) : (!llvm.ptr, index) -> ()
// CHECK-COUNT-2: func.func private @onnxcc.subroutine_{{[01]}}(%{{.*}}: !llvm.ptr, %{{.*}}: index) attributes {onnxcc.subroutine}
// CHECK: call @onnxcc.subroutine_2(
// CHECK: func.func private @onnxcc.subroutine_2(
// CHECK-NOT: func.func
module attributes {onnxcc.stage = "affine", onnxcc.inputs = [], onnxcc.outputs = []} {
  func.func private @kernel(%buffer: memref<?xindex>, %n: index) {
    affine.parallel (%i) = (0) to (4) {
      runtime.subroutine %buffer, %i : memref<?xindex>, index {
      ^bb0(%to: memref<?xindex>, %at: index):
        memref.store %at, %to[%at] : memref<?xindex>
      }
    }
    runtime.subroutine %buffer, %n : memref<?xindex>, index {
    ^bb0(%to: memref<?xindex>, %at: index):
      memref.store %at, %to[%at] : memref<?xindex>
    }
    runtime.subroutine %buffer, %n : memref<?xindex>, index {
    ^bb0(%to: memref<?xindex>, %at: index):
      %zero = arith.constant 0 : index
      runtime.subroutine %to, %zero : memref<?xindex>, index {
      ^bb0(%inner: memref<?xindex>, %i: index):
        memref.store %i, %inner[%i] : memref<?xindex>
      }
    }
    return
  }
}
