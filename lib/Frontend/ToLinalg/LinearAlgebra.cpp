//===- LinearAlgebra.cpp - Matrix products and determinants ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contraction.h"
#include "Families.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/Elementwise.h"
#include "onnxcc/Dialect/ONNX/Ops/LinearAlgebra.h"

#include "onnxcc/Runtime/ABI.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

Scalar onnxcc::to_linalg::multiply(Scalars x) {
  auto widen = [](const Scalar &y) {
    return y.getType().isInteger(8) ? y.to(y.getBuilder().getI32Type())
                                    : y.widen();
  };
  Scalar first = widen(x[0]);
  return first * widen(x[1]);
}

/// Whether `tensor` is a constant, or some of one's elements in another order
/// or type.
static bool isWeight(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (op && llvm::is_contained({"Cast", "Reshape", "Slice", "Transpose"},
                               op->getName().stripDialect()))
    return isWeight(op->getOperand(0));
  return isa_and_nonnull<ConstantOp>(op);
}

std::pair<Tensor, Tensor> onnxcc::to_linalg::getFactors(Lowering &l, Value x,
                                                        Value weights) {
  Type type = getElementTypeOrSelf(x);
  if (auto cast = weights.getDefiningOp<CastOp>();
      cast && type.isF32() && isHalf(getElementTypeOrSelf(cast.getInput())))
    weights = cast.getInput();
  if (!isWeight(weights) || !(type.isF32() || isHalf(type)))
    return {l.getWidened(x), l.getWidened(weights)};
  if (l.roundsProducts && type.isF32())
    return {l.convert(l.get(x), l.b.getBF16Type()),
            l.convert(l.getStored(weights), l.b.getBF16Type())};
  return {type.isBF16() ? l.getStored(x) : l.getWidened(x),
          l.getStored(weights)};
}

/// `x` as an operand of a product over `batch`, with its last axes at `last`.
static Access getBatched(Lowering &l, const Tensor &x, ArrayRef<Dim> batch,
                         ArrayRef<AffineExpr> last) {
  Access access = l.broadcast(
      x, join(Shape(batch), ArrayRef(x.shape).take_back(last.size())));
  llvm::copy(last, access.indices.end() - last.size());
  return access;
}

Tensor onnxcc::to_linalg::matMul(Lowering &l, Tensor a, const Tensor &b,
                                 ArrayRef<Dim> shape) {
  auto rank = static_cast<int64_t>(shape.size());
  ArrayRef<Dim> batch = shape.drop_back((a.rank() > 1) + (b.rank() > 1));
  Indices left = {l.loop(rank)}, right = left;
  if (a.rank() > 1)
    left.insert(left.begin(), l.loop(static_cast<int64_t>(batch.size())));
  if (b.rank() > 1)
    right.push_back(l.loop(rank - 1));
  return l.reduce(
      shape, a.shape.back(),
      {getBatched(l, a, batch, left), getBatched(l, b, batch, right)},
      Combiner::Sum, multiply);
}

static void lowerMatMul(MatMulOp op, Lowering &l) {
  auto [a, b] = getFactors(l, op.getA(), op.getB());
  l.setResult(matMul(l, a, b, l.getResultShape()));
}

static void lowerGemm(GemmOp op, Lowering &l) {
  auto [a, b] = getFactors(l, op.getA(), op.getB());
  Shape shape = l.getResultShape();
  Indices left = {l.loop(0), l.loop(2)}, right = {l.loop(2), l.loop(1)};
  if (op.getTransA())
    std::swap(left[0], left[1]);
  if (op.getTransB())
    std::swap(right[0], right[1]);
  Tensor result = l.reduce(shape, a.shape[op.getTransA() ? 0 : 1],
                           {{a, left}, {b, right}}, Combiner::Sum, multiply);

  SmallVector<Access> terms = {result};
  if (isPresent(op.getC()) && op.getBeta() != 0)
    terms.push_back(l.broadcast(l.getWidened(op.getC()), shape));
  // Integers may be scaled by fractions.
  bool needsFloat =
      !isa<FloatType>(a.type) && (op.getAlpha() != std::trunc(op.getAlpha()) ||
                                  op.getBeta() != std::trunc(op.getBeta()));
  Type type = needsFloat ? l.b.getF64Type() : result.type;
  if (terms.size() > 1 || op.getAlpha() != 1)
    result = l.map(shape, terms, [&](Scalars x) {
      Scalar scaled = x[0].to(type) * op.getAlpha();
      return x.size() > 1 ? scaled + x[1].to(type) * op.getBeta() : scaled;
    });
  l.setResult(result);
}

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

static void lowerFourier(FourierOp op, Lowering &l) {
  Tensor x = l.get(op.getInput());
  std::array<Tensor, 2> results = {
      l.empty(x.shape, x.type),
      l.empty({x.shape[1] * OnnxccFourierRoom}, x.type)};
  l.call("onnxccFourier", x, results,
         {l.index(x.shape[0]), l.index(x.shape[1]), op.getInverse() ? 1 : -1});
  l.setResult(results[0]);
}

void onnxcc::to_linalg::populateLinearAlgebraLowerings(Lowerings &table) {
  table.add(lowerGemm);
  table.add(lowerMatMul);
  table.add(lowerDet);
  table.add(lowerFourier);
}
