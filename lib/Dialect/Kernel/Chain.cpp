//===- Chain.cpp - Kernels that run one tile at a time --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Chain.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

using namespace mlir;
using namespace onnxcc;
using kernel::GroupOp;
using linalg::GenericOp;

unsigned onnxcc::countTiledAxes(GenericOp op, GenericOp leader) {
  if (getStructure(leader) == Structure::Row)
    return leader.getNumParallelLoops();
  return std::max(op.getNumParallelLoops(), 1U) - 1;
}

static std::optional<Reach> getReach(AffineExpr expr, unsigned numParallel,
                                     ArrayRef<int64_t> extents) {
  std::optional<LinearForm> form = getLinearForm(expr, extents.size());
  Reach reach{0, 0, form->constant, 1};
  for (auto [loop, factor] : llvm::enumerate(form->coefficients)) {
    if (factor == 0)
      continue;
    if (factor < 0 ||
        (loop < numParallel ? reach.stride != 0
                            : ShapedType::isDynamic(extents[loop])))
      return std::nullopt;
    if (loop < numParallel) {
      reach.axis = loop;
      reach.stride = factor;
    } else {
      reach.span += factor * (extents[loop] - 1);
    }
  }
  return reach.stride == 0 ? std::nullopt : std::optional(reach);
}

Reaches onnxcc::getReaches(OpOperand &input) {
  auto op = cast<GenericOp>(input.getOwner());
  SmallVector<int64_t> extents = getLoopExtents(op);
  Reaches reaches;
  for (AffineExpr expr : op.getMatchingIndexingMap(&input).getResults())
    reaches.push_back(getReach(expr, op.getNumParallelLoops(), extents));
  return reaches;
}

bool onnxcc::canBeStage(GroupOp group) {
  return group.getNumResults() == 1 &&
         getStructure(group.getLeader()) != Structure::Plain;
}

tensor::PadOp onnxcc::getPadding(GroupOp group) {
  auto pad = group->hasOneUse() ? dyn_cast<tensor::PadOp>(*group->user_begin())
                                : tensor::PadOp();
  auto isKnown = [](int64_t amount) { return amount >= 0; };
  return pad && pad.getConstantPaddingValue() &&
                 llvm::all_of(pad.getStaticLow(), isKnown) &&
                 llvm::all_of(pad.getStaticHigh(), isKnown)
             ? pad
             : tensor::PadOp();
}

GroupOp onnxcc::getReader(GroupOp group) {
  tensor::PadOp pad = getPadding(group);
  GroupOp reader;
  Reaches reaches;
  for (OpOperand &use : pad ? pad->getUses() : group->getUses()) {
    auto op = dyn_cast<GenericOp>(use.getOwner());
    auto parent = dyn_cast<GroupOp>(use.getOwner()->getParentOp());
    if (!op || !parent || op.isDpsInit(&use) || !canBeStage(parent) ||
        parent->getBlock() != group->getBlock())
      return {};
    // Within a row, a stage may read whatever it likes.
    Reaches own = getReaches(use);
    unsigned numTiled = countTiledAxes(op, parent.getLeader());
    for (std::optional<Reach> &reach : own)
      if (reach && reach->axis >= numTiled)
        reach.reset();
    if (reader && (reader != parent || reaches != own))
      return {};
    // An epilogue's axes may be in another order than its reduction's.
    if (reader && getStructure(parent.getLeader()) != Structure::Row &&
        !llvm::all_equal(use.get().getUsers()))
      return {};
    reader = parent;
    reaches = own;
  }
  return reader;
}
