// RUN: onnx-opt %s --hoist-broadcasts | FileCheck %s

// CHECK-LABEL: @rows
// CHECK:       tensor.extract_slice %arg0[0, 0] [%arg2, 2] [%arg3, 1]
// CHECK:       %[[Y:.*]] = linalg.generic {{.*}} ins(%{{.*}}, %arg1 :
// CHECK:       return %[[Y]]
func.func @rows(%x: tensor<?x2xf32>, %w: tensor<2x9xf32>, %rows: index, %step: index) -> tensor<?x9xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %given = tensor.dim %x, %c0 : tensor<?x2xf32>
  %empty = tensor.empty(%given) : tensor<?x9xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x9xf32>) -> tensor<?x9xf32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
                       affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<?x2xf32>, tensor<2x9xf32>) outs(%init : tensor<?x9xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %sum, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<?x9xf32>
  %all = tensor.empty(%rows) : tensor<?x9xf32>
  %copy = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]} outs(%all : tensor<?x9xf32>) {
  ^bb0(%out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %row = arith.muli %i, %step : index
    %0 = tensor.extract %y[%row, %j] : tensor<?x9xf32>
    linalg.yield %0 : f32
  } -> tensor<?x9xf32>
  return %copy : tensor<?x9xf32>
}
