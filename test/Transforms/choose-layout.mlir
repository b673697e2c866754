// RUN: onnx-opt %s --choose-layout --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic

// A pool runs channels-last and without its unit axis, so the transposes around
// it vanish.
// CHECK-LABEL: @pool
// CHECK:       %[[X:.*]] = tensor.collapse_shape %arg0 {{.*}} into tensor<6x6x16xf32>
// CHECK:       %[[POOL:.*]] = linalg.generic {{.*}} ins(%[[X]], {{.*}} outs({{.*}} : tensor<3x3x16xf32>)
// CHECK:       %[[Y:.*]] = tensor.expand_shape %[[POOL]]
// CHECK:       return %[[Y]]
#nchw = affine_map<(n, c, h, w) -> (n, c, h, w)>
#nhwc = affine_map<(n, c, h, w) -> (n, h, w, c)>
#pool = {
  indexing_maps = [affine_map<(n, c, h, w, i, j) -> (n, c, h * 2 + i, w * 2 + j)>,
                   affine_map<(n, c, h, w, i, j) -> (i, j)>,
                   affine_map<(n, c, h, w, i, j) -> (n, c, h, w)>],
  iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]}
func.func @pool(%x: tensor<1x6x6x16xf32>) -> tensor<1x3x3x16xf32> {
  %e0 = tensor.empty() : tensor<1x16x6x6xf32>
  %first = linalg.generic {indexing_maps = [#nhwc, #nchw],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%x : tensor<1x6x6x16xf32>) outs(%e0 : tensor<1x16x6x6xf32>) {
  ^bb0(%a: f32, %_: f32):
    linalg.yield %a : f32
  } -> tensor<1x16x6x6xf32>
  %least = arith.constant 0xFF800000 : f32
  %e1 = tensor.empty() : tensor<1x16x3x3xf32>
  %init = linalg.fill ins(%least : f32) outs(%e1 : tensor<1x16x3x3xf32>) -> tensor<1x16x3x3xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %pooled = linalg.generic #pool ins(%first, %window : tensor<1x16x6x6xf32>, tensor<2x2xf32>)
      outs(%init : tensor<1x16x3x3xf32>) {
  ^bb0(%a: f32, %_: f32, %most: f32):
    %r = arith.maximumf %most, %a : f32
    linalg.yield %r : f32
  } -> tensor<1x16x3x3xf32>
  %e2 = tensor.empty() : tensor<1x3x3x16xf32>
  %y = linalg.generic {indexing_maps = [#nchw, #nhwc],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%pooled : tensor<1x16x3x3xf32>) outs(%e2 : tensor<1x3x3x16xf32>) {
  ^bb0(%a: f32, %_: f32):
    linalg.yield %a : f32
  } -> tensor<1x3x3x16xf32>
  return %y : tensor<1x3x3x16xf32>
}

// -----

// A map follows its input, and only the caller gets the elements in order.
// CHECK-LABEL: @transposed
// CHECK:       %[[EXP:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<4x8xf32>) outs({{.*}} : tensor<4x8xf32>)
// CHECK:         math.exp
// CHECK:       linalg.generic {{.*}} ins(%[[EXP]] : tensor<4x8xf32>) outs({{.*}} : tensor<8x4xf32>)
#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
func.func @transposed(%x: tensor<4x8xf32>) -> tensor<8x4xf32> {
  %e = tensor.empty() : tensor<8x4xf32>
  %t = linalg.generic {indexing_maps = [#ji, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<4x8xf32>) outs(%e : tensor<8x4xf32>) {
  ^bb0(%a: f32, %_: f32):
    linalg.yield %a : f32
  } -> tensor<8x4xf32>
  %y = linalg.generic {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
      ins(%t : tensor<8x4xf32>) outs(%e : tensor<8x4xf32>) {
  ^bb0(%a: f32, %_: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}
