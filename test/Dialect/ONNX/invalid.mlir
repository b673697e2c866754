// RUN: onnx-opt %s --split-input-file --verify-diagnostics

func.func @float_index(%x: tensor<4x8xf32>, %y: tensor<2xf32>) {
  // expected-error @+1 {{operand #1 must be tensor of int32 or int64}}
  %0 = onnx.Gather(%x, %y) : (tensor<4x8xf32>, tensor<2xf32>) -> tensor<2x8xf32>
  return
}

// -----

func.func @root_of_integers(%x: tensor<4xi32>) {
  // expected-error @+1 {{operand #0 must be tensor of any float}}
  %0 = onnx.Sqrt(%x) : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @foreign_element(%x: tensor<4xi7>) {
  // expected-error @+1 {{operand #0 must be tensor of}}
  %0 = onnx.Abs(%x) : (tensor<4xi7>) -> tensor<4xi7>
  return
}

// -----

func.func @too_many_elements(%x: tensor<4294967296x4294967296xf32>) {
  // expected-error @+1 {{operand #0 must be tensor of}}
  %0 = onnx.Size(%x) : (tensor<4294967296x4294967296xf32>) -> tensor<i64>
  return
}

// -----

func.func @required_operand(%x: tensor<4x8xf32>) {
  %none = onnx.none
  // expected-error @+1 {{but got 'none'}}
  %0 = onnx.Add(%x, %none) : (tensor<4x8xf32>, none) -> tensor<4x8xf32>
  return
}

// -----

func.func @mixed_types(%x: tensor<4x8xf32>, %y: tensor<4x8xi64>) {
  // expected-error @+1 {{have one type, shapes aside}}
  %0 = onnx.Add(%x, %y) : (tensor<4x8xf32>, tensor<4x8xi64>) -> tensor<4x8xf32>
  return
}

// -----

func.func @no_operands() {
  // expected-error @+1 {{it has at least 1 operands}}
  %0 = onnx.Concat() {axis = 0} : () -> tensor<4x8xf32>
  return
}

// -----

func.func @missing_attribute(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{requires attribute 'to'}}
  %0 = onnx.Cast(%x) : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @unknown_attribute(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{has no attribute "axes"}}
  %0 = onnx.Softmax(%x) {axes = 1} : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @attribute_type(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{attribute 'axis' failed to satisfy}}
  %0 = onnx.Softmax(%x) {axis = 1.0} : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @axis(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{axis is 2, expected -2 to 1}}
  %0 = onnx.Softmax(%x) {axis = 2} : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @broadcast(%x: tensor<4x8xf32>, %y: tensor<3x5xf32>) {
  // expected-error @+1 {{extents 4 and 3 do not broadcast}}
  %0 = onnx.Add(%x, %y) : (tensor<4x8xf32>, tensor<3x5xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @inner_extent(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{A's inner extent is 8}}
  %0 = onnx.MatMul(%x, %x) : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @result_shape(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{result #0 has type 'tensor<4x8xf32>', expected 'tensor<8x4xf32>'}}
  %0 = onnx.Transpose(%x) : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @result_element(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{expected 'tensor<4x8xi64>'}}
  %0 = onnx.Cast(%x) {to = 7} : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @constant_operand(%x: tensor<4x8xf32>) {
  %y = onnx.constant dense<30> : tensor<1xi64>
  // expected-error @+1 {{the input has 32 elements, but shape asks for 30}}
  %0 = onnx.Reshape(%x, %y) : (tensor<4x8xf32>, tensor<1xi64>) -> tensor<?xf32>
  return
}

// -----

func.func @sparse_constant() {
  // expected-error @+1 {{must be `dense` or `dense_resource`}}
  %0 = onnx.constant sparse<[[0]], [1.0]> : tensor<2xf32>
  return
}

// -----

func.func @branch_outputs(%x: tensor<4x8xf32>, %c: tensor<i1>) {
  // expected-error @+1 {{has 0 branch outputs, expected 1}}
  %0 = onnx.If(%c) ({
    onnx.yield %x : tensor<4x8xf32>
  }, {
    onnx.yield
  }) : (tensor<i1>) -> tensor<4x8xf32>
  return
}

// -----

func.func @branch_type(%x: tensor<4x8xf32>, %c: tensor<i1>) {
  // expected-error @+1 {{branch output #0 has type 'tensor<i1>'}}
  %0 = onnx.If(%c) ({
    onnx.yield %x : tensor<4x8xf32>
  }, {
    onnx.yield %c : tensor<i1>
  }) : (tensor<i1>) -> tensor<4x8xf32>
  return
}

// -----

func.func @loop_inputs(%x: tensor<4x8xf32>, %c: tensor<i1>) {
  %none = onnx.none
  // expected-error @+1 {{has 2 body inputs, expected 3}}
  %0 = onnx.Loop(%none, %c, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>):
    onnx.yield %go, %x : tensor<i1>, tensor<4x8xf32>
  }) : (none, tensor<i1>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @loop_condition(%x: tensor<4x8xf32>, %c: tensor<i1>) {
  %none = onnx.none
  // expected-error @+1 {{body output #0 has type}}
  %0 = onnx.Loop(%none, %c, %x) ({
  ^bb0(%i: tensor<i64>, %go: tensor<i1>, %v: tensor<4x8xf32>):
    onnx.yield %i, %v : tensor<i64>, tensor<4x8xf32>
  }) : (none, tensor<i1>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @graph_names(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{has 1 graphs and 2 names}}
  onnx.node "If" opset 1 () graphs ["a", "b"] {
    onnx.yield
  } : () -> ()
  return
}

// -----

func.func @graph_end(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{region #0 must end with onnx.yield}}
  onnx.node "If" opset 1 () graphs ["a"] {
    llvm.unreachable
  } : () -> ()
  return
}

// -----

func.func @hints(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{must be a list of types}}
  %0 = onnx.Relu(%x) {onnx.hints = [1]} : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @misplaced_attribute(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{which the dialect does not define for this op}}
  %0 = onnx.Relu(%x) {onnx.varying = []} : (tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @stray_yield() {
  // expected-error @+1 {{must end a subgraph of an ONNX op}}
  onnx.yield
}

// -----

// expected-error @+1 {{must be a list of strings}}
func.func private @dims(tensor<?xf32> {onnx.dims = [1]})

// -----

// expected-error @+1 {{must be a string}}
func.func private @name() -> (tensor<f32> {onnx.name = 1})

// -----

// expected-error @+1 {{must be a list of keys and values}}
module attributes {onnx.properties = ["key"]} {}

// -----

// expected-error @+1 {{which the standard lacks}}
%0 = onnx.constant dense<1> : tensor<2xi128>

// -----

func.func @identity(%x: tensor<2xf32>) {
  // expected-error @+1 {{result #0 has type 'tensor<3xf32>', expected 'tensor<2xf32>'}}
  %0 = onnx.Identity(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}
