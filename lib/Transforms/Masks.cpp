//===- Masks.cpp - Tensors that are not worth storing ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Masks.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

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
