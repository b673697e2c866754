// RUN: onnx-opt %s --widen-bytes | FileCheck %s
// RUN: sed 's/+fma/+fma,+avxvnni/' %s | onnx-opt --widen-bytes | FileCheck %s --check-prefix=VNNI

// The activations become words, and the weights stay bytes.
// CHECK:      %[[WORDS:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<12x8xi8>)
// CHECK:        arith.extui %{{.*}} : i8 to i16
// CHECK:      linalg.generic {{.*}} ins(%[[WORDS]], %{{.*}} : tensor<12x8xi16>, tensor<8x20xi8>)
// CHECK:        arith.extsi %{{.*}} : i16 to i32
// CHECK-NEXT:   arith.extsi %{{.*}} : i8 to i32

// VNNI:       linalg.generic {{.*}} ins(%arg0, %{{.*}} : tensor<12x8xi8>, tensor<8x20xi8>)
#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                   affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]}
module attributes {onnxcc.target = {cpu = "haswell", features = "+avx,+avx2,+fma"}} {
  func.func @product(%x: tensor<12x8xi8>) -> tensor<12x20xi32> {
    %w = arith.constant dense<-3> : tensor<8x20xi8>
    %zero = arith.constant 0 : i32
    %e = tensor.empty() : tensor<12x20xi32>
    %init = linalg.fill ins(%zero : i32) outs(%e : tensor<12x20xi32>) -> tensor<12x20xi32>
    %y = linalg.generic #product ins(%x, %w : tensor<12x8xi8>, tensor<8x20xi8>)
        outs(%init : tensor<12x20xi32>) {
    ^bb0(%a: i8, %b: i8, %sum: i32):
      %unsigned = arith.extui %a : i8 to i32
      %signed = arith.extsi %b : i8 to i32
      %term = arith.muli %unsigned, %signed : i32
      %r = arith.addi %sum, %term : i32
      linalg.yield %r : i32
    } -> tensor<12x20xi32>
    return %y : tensor<12x20xi32>
  }
}
