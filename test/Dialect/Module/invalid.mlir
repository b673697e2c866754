// RUN: onnx-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{onnxcc.stage must be one of "import"}}
module attributes {onnxcc.stage = "asm"} {}

// -----

// expected-error @+1 {{needs onnxcc.inputs and onnxcc.outputs}}
module attributes {onnxcc.stage = "affine"} {}

// -----

// expected-error @+1 {{with the strings cpu and features}}
module attributes {onnxcc.target = "haswell"} {}

// -----

// expected-error @+1 {{names the unknown CPU "i386"}}
module attributes {onnxcc.target = {cpu = "i386", features = ""}} {}

// -----

// expected-error @+1 {{cannot have the feature "-sse2"}}
module attributes {onnxcc.target = {cpu = "haswell", features = "-sse2"}} {}

// -----

// expected-error @+1 {{expected 2^10 to 2^30}}
module attributes {onnxcc.target = {cpu = "haswell", features = "", l1_bytes = 0}} {}

// -----

// expected-error @+1 {{must be a dictionary of the booleans}}
module attributes {onnxcc.options = {optimize = 3}} {}

// -----

// expected-error @+1 {{expects onnx.name and onnx.type}}
module attributes {onnxcc.inputs = [{onnx.name = "x"}]} {}

// -----

// expected-error @+1 {{cannot update input 0}}
module attributes {onnxcc.outputs = [{onnx.name = "y", onnx.type = tensor<f32>, onnxcc.updates = 0}]} {}

// -----

// expected-error @+1 {{expects entry 0 to have data}}
module attributes {onnxcc.weights = [{offset = 0}]} {}

// -----

// expected-error @+1 {{is no attribute of a module}}
module attributes {onnxcc.stag = "linalg"} {}

// -----

module attributes {onnxcc.stage = "linalg"} {
func.func @main(%n: index, %b: memref<4xi8>) {
  // expected-error @+1 {{has no place at the stage "linalg"}}
  %0 = runtime.input 0
  return
}
}

// -----

module attributes {onnxcc.stage = "affine", onnxcc.inputs = [], onnxcc.outputs = []} {
func.func @main(%n: index, %b: memref<4xi8>) {
  // expected-error @+1 {{has no place at the stage "affine"}}
  %0 = tensor.empty() : tensor<4xf32>
  return
}
}

// -----

module attributes {onnxcc.stage = "linalg"} {
  func.func @main(%a: tensor<?xf32>) -> tensor<?xf32> {
    // expected-error @+1 {{has a map whose divisor is no positive constant}}
    %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 0)>, affine_map<(i) -> (i)>],
                         iterator_types = ["parallel"]}
        ins(%a : tensor<?xf32>) outs(%a : tensor<?xf32>) {
    ^bb0(%p: f32, %q: f32):
      linalg.yield %p : f32
    } -> tensor<?xf32>
    return %y : tensor<?xf32>
  }
}
