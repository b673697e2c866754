//===- SizeChecks.cpp - Checks for what upstream assumes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Upstream leaves an op undefined if its dynamic sizes disagree. A library gets
// its sizes from its caller, and must not read or write past a tensor.
//
//===----------------------------------------------------------------------===//

#include "Normalize.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace onnxcc;
using arith::CmpIPredicate;

namespace {
class Checker {
public:
  explicit Checker(Operation *op) : op(op), b(op->getLoc(), op) {}
  void run();

private:
  Poly getExtent(Value tensor, unsigned axis) {
    return Poly::of(createExtent(b, tensor, axis));
  }
  Value compare(CmpIPredicate predicate, const Poly &x, const Poly &y);
  void require(Value condition, StringRef message, const Poly &x,
               const Poly &y);
  void requireEqual(const Poly &x, const Poly &y);
  /// Unless one of `counts` is zero.
  void requireWithin(const Poly &index, const Poly &extent,
                     ArrayRef<Poly> counts);
  void check(linalg::LinalgOp structured);
  void checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole);

  Operation *op;
  ImplicitLocOpBuilder b;
};
} // namespace

Value Checker::compare(CmpIPredicate predicate, const Poly &x, const Poly &y) {
  Value left = x.materialize(b, b.getLoc());
  return b.createOrFold<arith::CmpIOp>(predicate, left,
                                       y.materialize(b, b.getLoc()));
}

void Checker::require(Value condition, StringRef message, const Poly &x,
                      const Poly &y) {
  if (!matchPattern(condition, m_One()))
    kernel::CheckOp::create(
        b, condition, (op->getName().getStringRef() + ": " + message).str(),
        ValueRange{x.materialize(b, b.getLoc()), y.materialize(b, b.getLoc())});
}

void Checker::requireEqual(const Poly &x, const Poly &y) {
  if (x != y)
    require(compare(CmpIPredicate::eq, x, y), "an extent is {0}, expected {1}",
            x, y);
}

void Checker::requireWithin(const Poly &index, const Poly &extent,
                            ArrayRef<Poly> counts) {
  Value holds = compare(CmpIPredicate::ult, index, extent);
  for (const Poly &count : counts)
    holds = b.createOrFold<arith::OrIOp>(holds,
                                         compare(CmpIPredicate::eq, count, 0));
  require(holds, "index {0} is outside an extent of {1}", index, extent);
}

void Checker::check(linalg::LinalgOp structured) {
  Polys loops;
  for (OpFoldResult extent : normalize::createLoopExtents(b, structured))
    loops.push_back(Poly::of(extent));
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = structured.getMatchingIndexingMap(&operand);
    for (auto [axis, expr] : llvm::enumerate(map.getResults())) {
      Poly extent = getExtent(operand.get(), axis);
      if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
        requireEqual(extent, loops[dim.getPosition()]);
      } else if (auto form = getLinearForm(expr, loops.size())) {
        Poly least = form->constant, most = form->constant;
        for (auto [step, count] : llvm::zip_equal(form->coefficients, loops))
          (step < 0 ? least : most) += (count - 1) * step;
        if (least != 0)
          requireWithin(least, extent, loops);
        requireWithin(most, extent, loops);
      }
    }
  }
}

void Checker::checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole) {
  for (auto [axis, offset, size, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides())) {
    Poly first = Poly::of(offset), count = Poly::of(size);
    Poly extent = getExtent(whole, axis);
    requireWithin(first, extent, count);
    requireWithin(first + (count - 1) * Poly::of(stride), extent, count);
  }
}

void Checker::run() {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    check(structured);
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    checkSlice(slice, slice.getSource());
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    checkSlice(insert, insert.getDest());
    unsigned sourceAxis = 0;
    for (auto [axis, size] : llvm::enumerate(insert.getMixedSizes()))
      if (!insert.getDroppedDims()[axis])
        requireEqual(getExtent(insert.getSource(), sourceAxis++),
                     Poly::of(size));
  } else if (auto cast = dyn_cast<tensor::CastOp>(op)) {
    for (unsigned axis : llvm::seq<unsigned>(cast.getType().getRank()))
      requireEqual(getExtent(cast.getSource(), axis), getExtent(cast, axis));
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    for (Value input : concat.getInputs())
      for (unsigned axis : llvm::seq<unsigned>(concat.getRank()))
        if (axis != concat.getDim())
          requireEqual(getExtent(input, axis), getExtent(concat, axis));
  } else if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    for (auto [axis, group] :
         llvm::enumerate(expand.getReassociationIndices())) {
      Poly count = 1;
      for (int64_t member : group)
        count = count * getExtent(expand, member);
      requireEqual(getExtent(expand.getSrc(), axis), count);
    }
  }
}

void normalize::addSizeChecks(Operation *op) { Checker(op).run(); }
