//===- Scores.cpp - The scores and the masks of attention -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scores.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

bool onnxcc::endsInLastLoops(AffineMap map) {
  return map.getNumResults() >= 2 && map.getMinorSubMap(2).isMinorIdentity();
}

/// Whether `op` is one instruction or so on any target.
static bool isCheap(Operation &op) {
  if (isa<arith::UIToFPOp>(op))
    return op.getOperand(0).getType().isInteger(1);
  return isa<arith::AddFOp, arith::AddIOp, arith::AndIOp, arith::CmpFOp,
             arith::CmpIOp, arith::ExtUIOp, arith::IndexCastOp, arith::MaxSIOp,
             arith::MinSIOp, arith::MulFOp, arith::OrIOp, arith::SelectOp,
             arith::SubFOp, arith::SubIOp, arith::XOrIOp, linalg::IndexOp>(op);
}

/// Whether the matrices that are the last two axes of `op` follow from their
/// rows' and their columns' values alone, by a `budget` of cheap ops.
static bool comesFromEdges(GenericOp op, int &budget) {
  if (!op || op.getNumReductionLoops() != 0 || op.getNumLoops() < 2 ||
      getStructure(op) != Structure::Map ||
      !op.getIndexingMapsArray().back().isIdentity() || --budget < 0)
    return false;
  for (Operation &inner : op.getBody()->without_terminator())
    if (!inner.hasTrait<OpTrait::ConstantLike>() &&
        (!isCheap(inner) || --budget < 0))
      return false;
  unsigned column = op.getNumLoops() - 1, row = column - 1;
  return llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
    AffineMap map = op.getMatchingIndexingMap(input);
    return !map.isFunctionOfDim(row) || !map.isFunctionOfDim(column) ||
           (endsInLastLoops(map) &&
            comesFromEdges(input->get().getDefiningOp<GenericOp>(), budget));
  });
}

bool onnxcc::isComputedMask(Value tensor) {
  constexpr int64_t longSide = 512;
  auto isLong = [](int64_t extent) {
    return ShapedType::isDynamic(extent) || extent >= longSide;
  };
  int budget = 32;
  return comesFromEdges(tensor.getDefiningOp<GenericOp>(), budget) &&
         llvm::all_of(
             cast<ShapedType>(tensor.getType()).getShape().take_back(2),
             isLong);
}

bool onnxcc::followsOperands(GenericOp op) {
  return !op.hasIndexSemantics() &&
         llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
           return map.isProjectedPermutation(/*allowZeroInResults=*/true);
         });
}

bool onnxcc::comesFromProduct(Value tensor, int steps) {
  auto op = tensor.getDefiningOp<GenericOp>();
  if (!op || !tensor.hasOneUse() || steps == 0 || op.getNumResults() != 1 ||
      !followsOperands(op))
    return false;
  if (op.getNumReductionLoops() != 0)
    return isSumOfProducts(op) &&
           op.getOutputs()[0].getDefiningOp<linalg::FillOp>() &&
           llvm::none_of(op.getInputs(), [](Value input) {
             return input.getDefiningOp<arith::ConstantOp>();
           });
  return op.getOutputs()[0].getDefiningOp<tensor::EmptyOp>() &&
         llvm::any_of(op.getInputs(), [&](Value input) {
           return comesFromProduct(input, steps - 1);
         });
}
