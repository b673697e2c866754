// RUN: onnx-opt %s --plan-memory --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=runtime.allocate --implicit-check-not=runtime.release

// Three blocks take turns in two slots.
// CHECK-LABEL: func.func @main
// CHECK:         %[[BYTES:.*]] = arith.constant 8192 : index
// CHECK:         %[[ARENA:.*]] = runtime.arena %[[BYTES]]
func.func @main() {
  %bytes = arith.constant 4096 : index
  %a = runtime.allocate %bytes
  %b = runtime.allocate %bytes
  call @kernel(%a, %b) : (memref<?xi8>, memref<?xi8>) -> ()
  runtime.release %a
  %c = runtime.allocate %bytes
  call @kernel(%b, %c) : (memref<?xi8>, memref<?xi8>) -> ()
  runtime.release %b
  runtime.release %c
  return
}
func.func private @kernel(%from: memref<?xi8>, %to: memref<?xi8>) { return }

// -----

// A size may depend on an input's shape, but not on its data.
// CHECK-LABEL: func.func @main
// CHECK:         runtime.input_dim 0, 0
// CHECK:         runtime.arena
// CHECK:         %[[BYTE:.*]] = memref.load
// CHECK:         %[[COUNT:.*]] = arith.index_castui %[[BYTE]]
// CHECK:         %[[BLOCK:.*]] = runtime.allocate %[[COUNT]]
// CHECK:         runtime.release %[[BLOCK]]
module attributes {onnxcc.inputs = [{onnx.name = "x", onnx.type = tensor<?xui8>}]} {
  func.func @main() {
    %c0 = arith.constant 0 : index
    %n = runtime.input_dim 0, 0
    %x = runtime.input 0
    %a = runtime.allocate %n
    call @kernel(%x, %a) : (memref<?xi8>, memref<?xi8>) -> ()
    %byte = memref.load %a[%c0] : memref<?xi8>
    %count = arith.index_castui %byte : i8 to index
    %b = runtime.allocate %count
    call @kernel(%a, %b) : (memref<?xi8>, memref<?xi8>) -> ()
    runtime.release %a
    runtime.release %b
    return
  }
  func.func private @kernel(%from: memref<?xi8>, %to: memref<?xi8>) { return }
}
