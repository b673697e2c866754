// results.py computes the same with NumPy.
!a = tensor<?x21xf32>
!b = tensor<21x19xf32>
!c = tensor<?x19xf32>
!row = tensor<?xf32>
!image = tensor<1x8x9x9xf32>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>

func.func private @scale(%x: !a, %s: f32) -> !a {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> ()>, #ij],
                       iterator_types = ["parallel", "parallel"]}
      ins(%s : f32) outs(%x : !a) {
  ^bb0(%p: f32, %q: f32):
    %r = arith.mulf %p, %q : f32
    linalg.yield %r : f32
  } -> !a
  return %y : !a
}

func.func @forward(%a: !a, %b: !b, %c: !c, %s: f32, %image: !image,
                   %w: tensor<16x8x3x3xf32>, %n: tensor<13xi32>)
    -> (!c, !c, !c, !a, !a, !row, !row, !row, tensor<?xi32>, tensor<21x?xf32>,
        !c, !b, !a, tensor<1x16x7x7xf32>, tensor<1x8x4x4xf32>, tensor<13xi32>,
        tensor<?x1xf32>, tensor<42x19xf32>, !b, tensor<19x21xf32>, !row, index,
        tensor<3x5x8x4xf32>, !b) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %least = arith.constant 0xFF800000 : f32
  %m = tensor.dim %a, %c0 : !a
  %ec = tensor.empty(%m) : !c
  %zc = linalg.fill ins(%zero : f32) outs(%ec : !c) -> !c
  %product = linalg.matmul ins(%a, %b : !a, !b) outs(%zc : !c) -> !c
  %biased = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  %reordered = linalg.generic {
      indexing_maps = [affine_map<(k, j, i) -> (k, j)>,
                       affine_map<(k, j, i) -> (i, k)>,
                       affine_map<(k, j, i) -> (i, j)>],
      iterator_types = ["reduction", "parallel", "parallel"]}
      ins(%b, %a : !b, !a) outs(%biased : !c) {
  ^bb0(%p: f32, %q: f32, %sum: f32):
    %r = arith.mulf %p, %q : f32
    %t = arith.addf %r, %sum : f32
    linalg.yield %t : f32
  } -> !c
  %scaled = func.call @scale(%a, %s) : (!a, f32) -> !a
  %soft = linalg.softmax dimension(1) ins(%a : !a) outs(%a : !a) -> !a

  %er = tensor.empty(%m) : !row
  %twos = linalg.fill ins(%two : f32) outs(%er : !row) -> !row
  %lows = linalg.fill ins(%least : f32) outs(%er : !row) -> !row
  %both:2 = linalg.generic {indexing_maps = [#ij, #i, #i],
                            iterator_types = ["parallel", "reduction"]}
      ins(%a : !a) outs(%twos, %lows : !row, !row) {
  ^bb0(%p: f32, %sum: f32, %most: f32):
    %r = arith.addf %p, %sum : f32
    %t = arith.maximumf %p, %most : f32
    linalg.yield %r, %t : f32, f32
  } -> (!row, !row)
  %ei = tensor.empty(%m) : tensor<?xi32>
  %best:2 = linalg.generic {indexing_maps = [#ij, #i, #i],
                            iterator_types = ["parallel", "reduction"]}
      ins(%a : !a) outs(%lows, %ei : !row, tensor<?xi32>) {
  ^bb0(%p: f32, %most: f32, %at: i32):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i32
    %wins = arith.cmpf ogt, %p, %most : f32
    %r = arith.select %wins, %p, %most : f32
    %t = arith.select %wins, %k, %at : i32
    linalg.yield %r, %t : f32, i32
  } -> (!row, tensor<?xi32>)

  %et = tensor.empty(%m) : tensor<21x?xf32>
  %turned = linalg.transpose ins(%scaled : !a) outs(%et : tensor<21x?xf32>)
      permutation = [1, 0]
  %spread = linalg.broadcast ins(%both#0 : !row) outs(%ec : !c) dimensions = [1]
  %mapped = linalg.map { arith.subf } ins(%spread, %c : !c, !c) outs(%ec : !c)
  %corner = tensor.extract_slice %b[0, 0] [4, 5] [2, 1] : !b to tensor<4x5xf32>
  %inserted = tensor.insert_slice %corner into %b[3, 2] [4, 5] [1, 1]
      : tensor<4x5xf32> into !b
  %column = tensor.insert_slice %both#1 into %a[0, %c3] [%m, 1] [1, 1]
      : !row into !a

  %zi = arith.constant dense<0.0> : tensor<1x16x7x7xf32>
  %conv = linalg.conv_2d_nchw_fchw ins(%image, %w : !image, tensor<16x8x3x3xf32>)
      outs(%zi : tensor<1x16x7x7xf32>) -> tensor<1x16x7x7xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %lp = tensor.splat %least : tensor<1x8x4x4xf32>
  %pool = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
      ins(%image, %window : !image, tensor<3x3xf32>)
      outs(%lp : tensor<1x8x4x4xf32>) -> tensor<1x8x4x4xf32>
  %hundreds = arith.constant dense<100> : tensor<13xi32>
  %quotient = arith.divsi %hundreds, %n : tensor<13xi32>

  %first = tensor.extract_slice %c[0, 0] [%m, 1] [1, 1] : !c to tensor<?x1xf32>
  %kept = linalg.generic {indexing_maps = [#ij, affine_map<(i, j) -> (i, 0)>],
                          iterator_types = ["parallel", "reduction"]}
      ins(%a : !a) outs(%first : tensor<?x1xf32>) {
  ^bb0(%p: f32, %sum: f32):
    %r = arith.addf %p, %sum : f32
    linalg.yield %r : f32
  } -> tensor<?x1xf32>
  %eu = tensor.empty() : tensor<42x19xf32>
  %repeated = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i floordiv 2, j)>, #ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%b : !b) outs(%eu : tensor<42x19xf32>) {
  ^bb0(%p: f32, %q: f32):
    linalg.yield %p : f32
  } -> tensor<42x19xf32>
  %looped = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %b) -> !b {
    %at = affine.apply affine_map<(i) -> (i * 7)>(%i)
    %part = tensor.extract_slice %x[%at, 0] [2, 19] [1, 1] : !b to tensor<2x19xf32>
    %e = math.exp %part : tensor<2x19xf32>
    %y = tensor.insert_slice %e into %x[%at, 0] [2, 19] [1, 1]
        : tensor<2x19xf32> into !b
    scf.yield %y : !b
  }
  %shape = arith.constant dense<[19, 21]> : tensor<2xi64>
  %reshaped = tensor.reshape %b(%shape) : (!b, tensor<2xi64>) -> tensor<19x21xf32>
  %last = tensor.extract_slice %c[0, 18] [%m, 1] [1, 1] : !c to !row
  %reduced = linalg.reduce { arith.maxnumf } ins(%a : !a) outs(%last : !row)
      dimensions = [1]
  %count = tensor.dim %turned, %c1 : tensor<21x?xf32>
  %ep = tensor.empty() : tensor<3x5x8x4xf32>
  %packed = linalg.pack %b padding_value(%zero : f32) inner_dims_pos = [0, 1]
      inner_tiles = [8, 4] into %ep : !b -> tensor<3x5x8x4xf32>
  %unpacked = linalg.unpack %packed inner_dims_pos = [0, 1] inner_tiles = [8, 4]
      into %looped : tensor<3x5x8x4xf32> -> !b
  return %product, %biased, %reordered, %scaled, %soft, %both#0, %both#1, %best#0,
      %best#1, %turned, %mapped, %inserted, %column, %conv, %pool, %quotient, %kept,
      %repeated, %looped, %reshaped, %reduced, %count, %packed, %unpacked
      : !c, !c, !c, !a, !a, !row, !row, !row, tensor<?xi32>, tensor<21x?xf32>,
        !c, !b, !a, tensor<1x16x7x7xf32>, tensor<1x8x4x4xf32>, tensor<13xi32>,
        tensor<?x1xf32>, tensor<42x19xf32>, !b, tensor<19x21xf32>, !row, index,
        tensor<3x5x8x4xf32>, !b
}
