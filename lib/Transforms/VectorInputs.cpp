//===- VectorInputs.cpp - Which way attention is turned -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "VectorInputs.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

namespace {
/// A tensor on the way back from a softmax's result to its scores.
struct Step {
  Value tensor;
  unsigned keyAxis;
  bool isExponentiated;
};
} // namespace

static bool isMatrixProduct(GenericOp op) {
  return op && isSumOfProducts(op) &&
         llvm::all_of(op.getIndexingMapsArray(), [](AffineMap map) {
           return map.isProjectedPermutation(true);
         });
}

/// The results along the loops that only `input` has.
static int64_t countOwnResults(GenericOp op, unsigned input) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  int64_t count = 1;
  for (auto [loop, extent] : llvm::enumerate(getLoopExtents(op)))
    if (maps[2].isFunctionOfDim(loop) && !maps[1 - input].isFunctionOfDim(loop))
      count = ShapedType::isDynamic(extent) ||
                      llvm::MulOverflow(count, extent, count)
                  ? INT64_MAX
                  : count;
  return count;
}

/// Adds the steps to the operands of a map or a reshape that have the keys.
static void addSources(const Step &step, SmallVectorImpl<Step> &steps) {
  auto add = [&](Value tensor, int64_t axis, bool exponentiates = false) {
    steps.push_back({tensor, static_cast<unsigned>(axis),
                     step.isExponentiated || exponentiates});
  };
  if (auto op = step.tensor.getDefiningOp<tensor::CollapseShapeOp>()) {
    ReassociationIndices group = op.getReassociationIndices()[step.keyAxis];
    for (int64_t axis : group)
      if (op.getSrcType().getDimSize(axis) != 1)
        add(op.getSrc(), axis);
  } else if (auto op = step.tensor.getDefiningOp<tensor::ExpandShapeOp>()) {
    if (op.getSrcType().getRank() > 0)
      add(op.getSrc(), op.getCorrespondingSourceDim(step.keyAxis));
  } else if (auto op = step.tensor.getDefiningOp<GenericOp>();
             op && op.getNumReductionLoops() == 0) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    for (auto [input, map] : llvm::zip(op.getInputs(), maps))
      if (auto axis =
              map.getResultPosition(maps.back().getResult(step.keyAxis)))
        add(input, *axis, !op.getBody()->getOps<math::ExpOp>().empty());
  }
}

/// If `weights` are exponentials of a product, gives that product's input that
/// has their `keyAxis`.
static OpOperand *findKeys(Value weights, unsigned keyAxis) {
  constexpr size_t mostSteps = 32;
  SmallVector<Step> steps = {{weights, keyAxis, false}};
  for (size_t i = 0; i < std::min(steps.size(), mostSteps); ++i) {
    Step step = steps[i];
    addSources(step, steps);
    auto op = step.tensor.getDefiningOp<GenericOp>();
    if (!step.isExponentiated || !isMatrixProduct(op))
      continue;
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    auto hasKeys = [&](unsigned input) {
      return llvm::is_contained(maps[input].getResults(),
                                maps[2].getResult(step.keyAxis));
    };
    if (hasKeys(0) != hasKeys(1))
      return op.getDpsInputOperand(hasKeys(1));
  }
  return nullptr;
}

VectorInputs onnxcc::findKeysAndValues(Operation *root) {
  VectorInputs chosen;
  root->walk([&](GenericOp op) {
    if (op.getNumReductionLoops() != 1 || !isMatrixProduct(op))
      return;
    SmallVector<unsigned, 1> keyLoop;
    op.getReductionDims(keyLoop);
    for (unsigned weights : {0, 1}) {
      std::optional<unsigned> axis =
          op.getIndexingMapsArray()[weights].getResultPosition(
              getAffineDimExpr(keyLoop.front(), op.getContext()));
      // Attention among channels has few scores, and long values.
      if (!axis ||
          countOwnResults(op, weights) < countOwnResults(op, 1 - weights))
        continue;
      if (OpOperand *keys = findKeys(op.getInputs()[weights], *axis)) {
        chosen[keys->getOwner()] = keys->getOperandNumber();
        chosen[op] = 1 - weights;
        return;
      }
    }
  });
  return chosen;
}
