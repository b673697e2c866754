// RUN: onnx-opt %s --form-kernels --bufferize --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=runtime.allocate --implicit-check-not=func.func

// Kernels write into the output that concatenates them, and equal ones merge.
// CHECK-LABEL: func.func @main()
// CHECK:         %[[Y:.*]] = runtime.output 0
// CHECK:         call @[[EXP:map_[0-9]+]](%{{.*}}, %[[Y]])
// CHECK:         %[[SHIFT:.*]] = arith.constant 32 : index
// CHECK:         %[[RIGHT:.*]] = memref.view %[[Y]][%[[SHIFT]]]
// CHECK-NEXT:    call @[[EXP]](%{{.*}}, %[[RIGHT]])
// CHECK-NEXT:    return
// CHECK:       func.func private @[[EXP]]
// CHECK:         strides: [16, 1]
!half = tensor<4x8xf32>
#ij = affine_map<(i, j) -> (i, j)>
#unary = {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
func.func @main(%a: !half {onnx.name = "a", onnx.type = !half},
                %b: !half {onnx.name = "b", onnx.type = !half})
    -> (tensor<4x16xf32> {onnx.name = "y", onnx.type = tensor<4x16xf32>}) {
  %e = tensor.empty() : !half
  %left = linalg.generic #unary ins(%a : !half) outs(%e : !half) {
  ^bb0(%x: f32, %_: f32):
    %r = math.exp %x : f32
    linalg.yield %r : f32
  } -> !half
  %right = linalg.generic #unary ins(%b : !half) outs(%e : !half) {
  ^bb0(%x: f32, %_: f32):
    %r = math.exp %x : f32
    linalg.yield %r : f32
  } -> !half
  %y = tensor.concat dim(1) %left, %right : (!half, !half) -> tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}

// -----

// A reshape and a slice only change the view through which a kernel reads.
// CHECK-LABEL: func.func @main()
// CHECK:         call @
// CHECK-NEXT:    return
// CHECK:       func.func private
// CHECK:         sizes: [4], strides: [8]
#id = affine_map<(i) -> (i)>
func.func @main(%x: tensor<4x8xf32> {onnx.name = "x", onnx.type = tensor<4x8xf32>})
    -> (tensor<4xf32> {onnx.name = "y", onnx.type = tensor<4xf32>}) {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
  %column = tensor.extract_slice %flat[0] [4] [8] : tensor<32xf32> to tensor<4xf32>
  %e = tensor.empty() : tensor<4xf32>
  %y = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%column : tensor<4xf32>) outs(%e : tensor<4xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}
