// RUN: onnx-opt %s --hoist-slices | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @one_row
// CHECK:       %[[ROW:.*]] = tensor.extract_slice %arg0[3, 0] [1, 8]
// CHECK:       %[[Y:.*]] = linalg.generic {{.*}} ins(%[[ROW]] : tensor<1x8xf32>)
// CHECK:       return %[[Y]]
func.func @one_row(%x: tensor<9x8xf32>) -> tensor<1x8xf32> {
  %init = tensor.empty() : tensor<9x8xf32>
  %y = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<9x8xf32>) outs(%init : tensor<9x8xf32>) {
  ^bb0(%in: f32, %out: f32):
    %0 = math.exp %in : f32
    linalg.yield %0 : f32
  } -> tensor<9x8xf32>
  %row = tensor.extract_slice %y[3, 0] [1, 8] [1, 1] : tensor<9x8xf32> to tensor<1x8xf32>
  return %row : tensor<1x8xf32>
}

// The body knows its row, so the whole is computed.
// CHECK-LABEL: @knows_its_row
// CHECK:       %[[Y:.*]] = linalg.generic
// CHECK:       tensor.extract_slice %[[Y]]
func.func @knows_its_row() -> tensor<1x8xi64> {
  %init = tensor.empty() : tensor<9x8xi64>
  %y = linalg.generic {indexing_maps = [#all], iterator_types = ["parallel", "parallel"]}
      outs(%init : tensor<9x8xi64>) {
  ^bb0(%out: i64):
    %i = linalg.index 0 : index
    %0 = arith.index_cast %i : index to i64
    linalg.yield %0 : i64
  } -> tensor<9x8xi64>
  %row = tensor.extract_slice %y[3, 0] [1, 8] [1, 1] : tensor<9x8xi64> to tensor<1x8xi64>
  return %row : tensor<1x8xi64>
}
