// y = a + b, one task for each row. On its way the sum passes through scratch
// memory, the arena and a block. `where` holds the addresses of those last two.
module attributes {
    onnxcc.stage = "affine",
    onnxcc.inputs = [
      {onnx.name = "a", onnx.type = tensor<?x2xf32>, onnx.dims = ["rows", ""]},
      {onnx.name = "b", onnx.type = tensor<?x2xf32>, onnx.dims = ["rows", ""]}],
    onnxcc.outputs = [{onnx.name = "y", onnx.type = tensor<?x2xf32>},
                      {onnx.name = "where", onnx.type = tensor<2xi64>}]} {
  func.func private @add(%a: memref<?xf32>, %b: memref<?xf32>,
                         %y: memref<?xf32>, %rows: index) {
    %bytes = arith.constant 8 : index
    %zero = arith.constant 0 : index
    affine.parallel (%i) = (0) to (symbol(%rows)) {
      %raw = runtime.scratch %bytes
      %scratch = memref.view %raw[%zero][] : memref<?xi8> to memref<2xf32>
      %first = affine.vector_load %a[%i * 2] : memref<?xf32>, vector<2xf32>
      affine.vector_store %first, %scratch[0] : memref<2xf32>, vector<2xf32>
      affine.for %j = 0 to 2 {
        %left = affine.load %scratch[%j] : memref<2xf32>
        %right = affine.load %b[%i * 2 + %j] : memref<?xf32>
        %sum = arith.addf %left, %right : f32
        affine.store %sum, %y[%i * 2 + %j] : memref<?xf32>
      }
    }
    return
  }

  func.func private @copy(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
    affine.parallel (%i) = (0) to (symbol(%n)) {
      %value = affine.load %x[%i] : memref<?xf32>
      affine.store %value, %y[%i] : memref<?xf32>
    }
    return
  }

  func.func private @note(%block: memref<?xi8>, %where: memref<2xi64>, %i: index) {
    %pointer = memref.extract_aligned_pointer_as_index %block : memref<?xi8> -> index
    %address = arith.index_cast %pointer : index to i64
    memref.store %address, %where[%i] : memref<2xi64>
    return
  }

  func.func @main() {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %two = arith.constant 2 : index
    %rows = runtime.input_dim 0, 0
    %n = affine.apply affine_map<()[n] -> (n * 2)>()[%rows]
    %bytes = affine.apply affine_map<()[n] -> (n * 8)>()[%rows]
    %in0 = runtime.input 0
    %in1 = runtime.input 1
    %arena = runtime.arena %bytes
    %block = runtime.allocate %bytes
    %out0 = runtime.output 0[%rows, %two]
    %out1 = runtime.output 1[%two]
    %a = memref.view %in0[%zero][%n] : memref<?xi8> to memref<?xf32>
    %b = memref.view %in1[%zero][%n] : memref<?xi8> to memref<?xf32>
    %s = memref.view %arena[%zero][%n] : memref<?xi8> to memref<?xf32>
    %t = memref.view %block[%zero][%n] : memref<?xi8> to memref<?xf32>
    %y = memref.view %out0[%zero][%n] : memref<?xi8> to memref<?xf32>
    %where = memref.view %out1[%zero][] : memref<?xi8> to memref<2xi64>
    func.call @add(%a, %b, %s, %rows)
        : (memref<?xf32>, memref<?xf32>, memref<?xf32>, index) -> ()
    func.call @copy(%s, %t, %n) : (memref<?xf32>, memref<?xf32>, index) -> ()
    func.call @copy(%t, %y, %n) : (memref<?xf32>, memref<?xf32>, index) -> ()
    func.call @note(%arena, %where, %zero) : (memref<?xi8>, memref<2xi64>, index) -> ()
    func.call @note(%block, %where, %one) : (memref<?xi8>, memref<2xi64>, index) -> ()
    runtime.release %block
    return
  }
}
