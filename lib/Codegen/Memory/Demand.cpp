//===- Demand.cpp - Which outputs need an op ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Demand.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Runtime/ABI.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;

static uint64_t getBit(unsigned output) {
  return uint64_t{1} << std::min<unsigned>(output, OnnxccLastOutputBit);
}

/// Whether all that `op` does is to fill or to view tensors.
static bool onlyMakesTensors(Operation *op) {
  auto stop = [](Operation *inner) {
    return isa<kernel::CheckOp, runtime::CallOp>(inner)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (isa<kernel::LoopsOp>(op))
    return !op->walk(stop).wasInterrupted();
  return isa<kernel::ChainOp, kernel::GroupOp, tensor::CastOp,
             tensor::CollapseShapeOp, tensor::ConcatOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp, tensor::PadOp>(op);
}

DenseMap<Operation *, uint64_t> onnxcc::findDemands(Block &model) {
  Operation *end = model.getTerminator();
  uint64_t all = 0;
  for (unsigned output : llvm::seq(end->getNumOperands()))
    all |= getBit(output);

  DenseMap<Operation *, uint64_t> demands;
  for (Operation &op : llvm::reverse(model)) {
    if (!onlyMakesTensors(&op))
      continue;
    uint64_t mask = 0;
    for (OpOperand &use : op.getUses()) {
      Operation *user = model.findAncestorOpInBlock(*use.getOwner());
      if (user == end)
        mask |= getBit(use.getOperandNumber());
      else if (!isa<tensor::DimOp>(user))
        mask |= demands.lookup_or(user, all);
    }
    if (mask != all && mask != 0)
      demands[&op] = mask;
  }
  return demands;
}

void onnxcc::callOnDemand(llvm::iterator_range<Block::iterator> ops,
                          uint64_t mask) {
  for (Operation &op : llvm::make_early_inc_range(ops)) {
    if (!isa<func::CallOp>(op))
      continue;
    ImplicitLocOpBuilder b(op.getLoc(), &op);
    auto branch = scf::IfOp::create(b, runtime::WantedOp::create(b, mask));
    op.moveBefore(branch.thenYield());
  }
}
