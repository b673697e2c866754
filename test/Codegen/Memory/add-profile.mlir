// RUN: onnx-opt %s --form-kernels --bufferize --add-profile | FileCheck %s

// There are 12*8*20 products and as many sums, on 96 + 160 + 240 floats.
// CHECK-DAG:  %[[OPERATIONS:.*]] = arith.constant 3840 : index
// CHECK-DAG:  %[[PRODUCTS:.*]] = arith.constant 1920 : index
// CHECK-DAG:  %[[BYTES:.*]] = arith.constant 1984 : index
// CHECK:      runtime.begin_span "[[KERNEL:[a-z_0-9]+]]", "{{.*}}dense{{.*}}", %[[OPERATIONS]], %[[PRODUCTS]], %[[BYTES]]
// CHECK-NEXT: call @[[KERNEL]]
// CHECK-NEXT: runtime.end_span
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                   affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
func.func @main(%x: tensor<12x8xf32> {onnx.name = "x", onnx.type = tensor<12x8xf32>},
                %w: tensor<8x20xf32> {onnx.name = "w", onnx.type = tensor<8x20xf32>})
    -> (tensor<12x20xf32> {onnx.name = "y", onnx.type = tensor<12x20xf32>}) {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<12x20xf32>
  %init = linalg.fill ins(%zero : f32) outs(%e : tensor<12x20xf32>) -> tensor<12x20xf32>
  %p = linalg.generic #product ins(%x, %w : tensor<12x8xf32>, tensor<8x20xf32>)
      outs(%init : tensor<12x20xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %term = arith.mulf %a, %b : f32
    %r = arith.addf %sum, %term : f32
    linalg.yield %r : f32
  } -> tensor<12x20xf32> loc("dense")
  return %p : tensor<12x20xf32>
}
