// RUN: onnx-opt %s --form-kernels --schedule --bufferize --explain-kernels -o /dev/null | FileCheck %s
// RUN: onnx-translate %s --explain | FileCheck %s
// RUN: onnx-translate %s --explain -O0 | FileCheck %s --check-prefix=PLAIN
// RUN: onnx-translate %s --explain --cpu x86-64-v3,x86-64-v4 -o %t.so | FileCheck %s --check-prefix=SEVERAL
// RUN: not onnx-translate %s --explain --emit=linalg 2>&1 | FileCheck %s --check-prefix=EARLY

// CHECK:      rows_0: node "sum"
// CHECK-NEXT:   #kernel.schedule<rows, unroll = [4], grain = {{[0-9]+}}>
// CHECK-NEXT: loops_1: node "smooth"
// CHECK-NEXT:   #kernel.schedule<plain>, since it has no parallel loop, and its steps cannot be reordered

// PLAIN:      node "sum"
// PLAIN-NEXT:   #kernel.schedule<plain>, since -O0 or an edited schedule asks for it

// SEVERAL: For x86-64-v4:
// SEVERAL: rows_0
// SEVERAL: For x86-64-v3:
// SEVERAL: rows_0

// EARLY: error: --explain needs kernels

#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
func.func @main(%x: tensor<64x512xf32>) -> tensor<f32> {
  %zero = arith.constant 0.0 : f32
  %rows_empty = tensor.empty() : tensor<64xf32>
  %rows = linalg.fill ins(%zero : f32) outs(%rows_empty : tensor<64xf32>) -> tensor<64xf32>
  %0 = linalg.generic {indexing_maps = [#ij, #i], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<64x512xf32>) outs(%rows : tensor<64xf32>) {
  ^bb0(%u: f32, %v: f32):
    %w = arith.addf %u, %v : f32
    linalg.yield %w : f32
  } -> tensor<64xf32> loc("node \"sum\"")
  %all_empty = tensor.empty() : tensor<f32>
  %all = linalg.fill ins(%zero : f32) outs(%all_empty : tensor<f32>) -> tensor<f32>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%0 : tensor<64xf32>) outs(%all : tensor<f32>) {
  ^bb0(%u: f32, %v: f32):
    %w = arith.subf %u, %v : f32
    linalg.yield %w : f32
  } -> tensor<f32> loc("node \"smooth\"")
  return %y : tensor<f32>
}
