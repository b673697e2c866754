// y[i] = x[i] * w[i % 4] + 10, through scratch memory and the arena. It fails
// on more than 1000 elements.
module attributes {
    onnxcc.stage = "affine",
    onnxcc.inputs = [{onnx.name = "x", onnx.type = tensor<?xf32>,
                      onnx.dims = ["n"]}],
    onnxcc.outputs = [{onnx.name = "y*/\0A\\", onnx.type = tensor<?xf32>}]} {
  memref.global "private" constant @w : memref<4xf32> = dense_resource<w>
  memref.global "private" constant @ten : memref<1000xf32> = dense<10.0>

  func.func private @scale(%x: memref<?xf32>, %w: memref<?xf32>,
                           %y: memref<?xf32>, %n: index) {
    %bytes = arith.constant 4 : index
    %zero = arith.constant 0 : index
    affine.parallel (%i) = (0) to (symbol(%n)) {
      %raw = runtime.scratch %bytes
      %scratch = memref.view %raw[%zero][%zero] : memref<?xi8> to memref<?xf32>
      %a = affine.load %x[%i] : memref<?xf32>
      memref.store %a, %scratch[%zero] : memref<?xf32>
      %b = affine.load %w[%i mod 4] : memref<?xf32>
      %c = memref.load %scratch[%zero] : memref<?xf32>
      %d = arith.mulf %c, %b : f32
      affine.store %d, %y[%i] : memref<?xf32>
    }
    return
  }

  // It has the name of a function of libc.
  func.func private @memcpy(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
    %limit = arith.constant 1000 : index
    %ten = memref.get_global @ten : memref<1000xf32>
    %none = arith.constant dense<0.0> : vector<16xf32>
    affine.for %i = 0 to %n step 16 {
      %fits = arith.cmpi sle, %n, %limit : index
      kernel.check %fits, "{0} elements, expected at most {1}"(%n, %limit : index, index)
      %left = arith.subi %n, %i : index
      %mask = vector.create_mask %left : vector<16xi1>
      %a = vector.maskedload %x[%i], %mask, %none
          : memref<?xf32>, vector<16xi1>, vector<16xf32> into vector<16xf32>
      %b = vector.maskedload %ten[%i], %mask, %none
          : memref<1000xf32>, vector<16xi1>, vector<16xf32> into vector<16xf32>
      %c = arith.addf %a, %b : vector<16xf32>
      vector.maskedstore %y[%i], %mask, %c
          : memref<?xf32>, vector<16xi1>, vector<16xf32>
    }
    return
  }

  func.func @main() {
    %zero = arith.constant 0 : index
    %shift = arith.constant 64 : index
    %n = runtime.input_dim 0, 0
    %bytes = affine.apply affine_map<()[n] -> (n * 4 + 64)>()[%n]
    %in = runtime.input 0
    %arena = runtime.arena %bytes
    %out = runtime.output 0[%n]
    %x = memref.view %in[%zero][%n] : memref<?xi8> to memref<?xf32>
    %t = memref.view %arena[%shift][%n] : memref<?xi8> to memref<?xf32>
    %y = memref.view %out[%zero][%n] : memref<?xi8> to memref<?xf32>
    %global = memref.get_global @w : memref<4xf32>
    %w = memref.cast %global : memref<4xf32> to memref<?xf32>
    func.call @scale(%x, %w, %t, %n)
        : (memref<?xf32>, memref<?xf32>, memref<?xf32>, index) -> ()
    func.call @memcpy(%t, %y, %n) : (memref<?xf32>, memref<?xf32>, index) -> ()
    return
  }
}

{-# dialect_resources: {builtin: {
  w: "0x040000000000803F000000400000404000008040"
}} #-}
