//===- Chain.cpp - Kernels that run one tile at a time --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Chain.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

using namespace mlir;
using namespace onnxcc;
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
