// RUN: onnx-opt %s --fuse-elementwise | FileCheck %s --implicit-check-not=linalg.generic

#ij = affine_map<(i, j) -> (i, j)>
#j = affine_map<(i, j) -> (j)>
#id = affine_map<(i) -> (i)>
#unary = {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
#binary = {indexing_maps = [#id, #id, #id], iterator_types = ["parallel"]}

// An op with two users is merged when both are, and is computed once.
// CHECK-LABEL: @diamond
// CHECK:       linalg.generic {{.*}} ins(%arg0 : tensor<7xf32>)
// CHECK:         %[[ROOT:.*]] = math.sqrt
// CHECK-NEXT:    %[[GATE:.*]] = math.tanh %[[ROOT]]
// CHECK-NEXT:    arith.mulf %[[ROOT]], %[[GATE]]
func.func @diamond(%x: tensor<7xf32>) -> tensor<7xf32> {
  %e = tensor.empty() : tensor<7xf32>
  %root = linalg.generic #unary ins(%x : tensor<7xf32>) outs(%e : tensor<7xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.sqrt %a : f32
    linalg.yield %r : f32
  } -> tensor<7xf32>
  %gate = linalg.generic #unary ins(%root : tensor<7xf32>) outs(%e : tensor<7xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.tanh %a : f32
    linalg.yield %r : f32
  } -> tensor<7xf32>
  %y = linalg.generic #binary ins(%root, %gate : tensor<7xf32>, tensor<7xf32>)
      outs(%e : tensor<7xf32>) {
  ^bb0(%a: f32, %b: f32, %_: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<7xf32>
  return %y : tensor<7xf32>
}

// Merged, the root would be taken again for each row.
// CHECK-LABEL: @broadcast
// CHECK:       %[[ROOT:.*]] = linalg.generic
// CHECK:         math.sqrt
// CHECK:       linalg.generic {{.*}} ins(%arg0, %[[ROOT]] :
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:    arith.mulf
func.func @broadcast(%x: tensor<5x7xf32>, %s: tensor<7xf32>) -> tensor<5x7xf32> {
  %row = tensor.empty() : tensor<7xf32>
  %root = linalg.generic #unary ins(%s : tensor<7xf32>) outs(%row : tensor<7xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.sqrt %a : f32
    linalg.yield %r : f32
  } -> tensor<7xf32>
  %e = tensor.empty() : tensor<5x7xf32>
  %y = linalg.generic {indexing_maps = [#ij, #j, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%x, %root : tensor<5x7xf32>, tensor<7xf32>) outs(%e : tensor<5x7xf32>) {
  ^bb0(%a: f32, %b: f32, %_: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<5x7xf32>
  return %y : tensor<5x7xf32>
}

// What must be stored anyway is read back, and not computed twice.
// CHECK-LABEL: @returned
// CHECK:       %[[ROOT:.*]] = linalg.generic
// CHECK:       linalg.generic {{.*}} ins(%[[ROOT]] :
// CHECK-NEXT:  ^bb0
// CHECK-NEXT:    math.tanh
func.func @returned(%x: tensor<7xf32>) -> (tensor<7xf32>, tensor<7xf32>) {
  %e = tensor.empty() : tensor<7xf32>
  %root = linalg.generic #unary ins(%x : tensor<7xf32>) outs(%e : tensor<7xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.sqrt %a : f32
    linalg.yield %r : f32
  } -> tensor<7xf32>
  %gate = linalg.generic #unary ins(%root : tensor<7xf32>) outs(%e : tensor<7xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.tanh %a : f32
    linalg.yield %r : f32
  } -> tensor<7xf32>
  return %root, %gate : tensor<7xf32>, tensor<7xf32>
}
