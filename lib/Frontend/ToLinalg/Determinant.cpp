//===- Determinant.cpp - Det ----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"
#include "onnxcc/Dialect/ONNX/Ops/Math.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

using State = Lowering::State;

/// Gaussian elimination with partial pivoting, which overwrites the matrix.
static Scalar eliminate(Lowering &l, const Buffer &matrices, Scalar matrix,
                        Scalar size) {
  auto load = [&](Scalar i, Scalar j) { return matrices.load({matrix, i, j}); };
  auto store = [&](Scalar x, Scalar i, Scalar j) {
    matrices.store(x, {matrix, i, j});
  };
  auto forAll = [&](Scalar begin, function_ref<void(Scalar)> body) {
    l.forRange(begin, size, {}, [&](Scalar i, Scalars) {
      body(i);
      return State();
    });
  };

  auto clearColumn = [&](Scalar k, Scalars determinant) {
    Scalar row = l.forRange(k + 1, size, k, [&](Scalar i, Scalars best) {
      Scalar x = load(i, k);
      return State{
          select((abs(x) > abs(load(best[0], k))) | isNaN(x), i, best[0])};
    })[0];
    forAll(k, [&](Scalar j) {
      Scalar upper = load(k, j);
      store(load(row, j), k, j);
      store(upper, row, j);
    });
    Scalar pivot = load(k, k);
    forAll(k + 1, [&](Scalar i) {
      Scalar factor = select(pivot == 0, 0, load(i, k) / pivot);
      forAll(k + 1,
             [&](Scalar j) { store(load(i, j) - factor * load(k, j), i, j); });
    });
    return State{determinant[0] * select(row == k, pivot, -pivot)};
  };
  return l.forRange(0, size, l.constant(1, matrices.type), clearColumn)[0];
}

static void lowerDet(DetOp op, Lowering &l) {
  // In doubles, the running product of a float's pivots stays in range.
  Tensor x = l.convert(l.get(op.getX()), l.b.getF64Type());
  Dim count = product(l.getResultShape()), size = x.shape.back();
  auto compute = [&](Lowering::Buffers, Lowering::Buffers out) {
    l.forEach({count}, [&](Scalars matrix) {
      out[0].store(eliminate(l, out[1], matrix[0], l.index(size)), matrix);
    });
  };
  l.setResult(l.sequential(
      {},
      {l.empty({count}, l.getResultType()), l.reshape(x, {count, size, size})},
      compute)[0]);
}

void onnxcc::to_linalg::populateDeterminantLowerings(Lowerings &table) {
  table.add(lowerDet);
}
