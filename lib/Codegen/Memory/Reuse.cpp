//===- Reuse.cpp - Updating tensors in place ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op may overwrite a block once every tensor that lies in it is dead. That
// keeps a loop linear when it changes or extends a part of what it carries.
//
//===----------------------------------------------------------------------===//

#include "Storage.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace onnxcc;

bool onnxcc::isControlFlow(Operation *op) {
  return isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp,
             scf::ConditionOp, runtime::YieldOp>(op);
}

bool Storage::isDeadAfter(Value bytes, Operation *op,
                          function_ref<bool(OpOperand &)> isAllowed) const {
  auto entry = tenants.find(bytes);
  if (entry == tenants.end())
    return false;

  // Between the op and the block's owner there may be branches, but no loop.
  Value first = entry->second.front();
  SmallVector<Operation *> path = {op};
  while (path.back()->getBlock() != first.getParentBlock()) {
    path.push_back(path.back()->getParentOp());
    if (!isa<scf::IfOp>(path.back()))
      return false;
  }

  auto isOver = [&](OpOperand &use) {
    for (Operation *step : path)
      if (Operation *user =
              step->getBlock()->findAncestorOpInBlock(*use.getOwner()))
        return user == op ? isAllowed(use) : !step->isBeforeInBlock(user);
    llvm_unreachable("a tensor is used within the block that owns its memory");
  };
  return llvm::all_of(llvm::reverse(entry->second), [&](Value tensor) {
    return llvm::all_of(tensor.getUses(), isOver);
  });
}

std::optional<View> Storage::findReusable(OpOperand &operand) const {
  const View *view = lookup(operand.get());
  if (!view || !view->isRowMajor() ||
      !isDeadAfter(view->bytes, operand.getOwner(),
                   [&](OpOperand &use) { return &use == &operand; }))
    return std::nullopt;
  return *view;
}

static bool joinsOutermostAxis(tensor::ConcatOp concat) {
  return llvm::all_of(concat.getType().getShape().take_front(concat.getDim()),
                      [](int64_t extent) { return extent == 1; });
}

bool Storage::isAppend(Operation *op) {
  if (!isa<tensor::ConcatOp>(op) || !op->getParentOfType<LoopLikeOpInterface>())
    return false;
  while (isa<tensor::ConcatOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::CastOp>(op)) {
    if (auto concat = dyn_cast<tensor::ConcatOp>(op);
        concat && !joinsOutermostAxis(concat))
      return false;
    Value source = op->getOperand(0);
    op = source.getDefiningOp() ? source.getDefiningOp()
                                : source.getParentBlock()->getParentOp();
  }
  return isControlFlow(op);
}

std::optional<View> Storage::growInPlace(tensor::ConcatOp concat) {
  const View *start = lookup(concat.getOperand(0));
  if (!isAppend(concat) || !start || start->offset != 0 || !start->isRowMajor())
    return std::nullopt;

  // What else lies in a carried block is part of the first operand, which stays
  // as it is, so the concatenation may read it.
  bool isCarried = !start->bytes.getDefiningOp<runtime::AllocateOp>();
  if (!isDeadAfter(start->bytes, concat, [&](OpOperand &use) {
        return isCarried || use.getOperandNumber() == 0;
      }))
    return std::nullopt;

  Location loc = concat.getLoc();
  std::optional<Polys> extents = findExtents(concat);
  assert(extents && "operands are rebuilt before their users");
  auto countBytes = [&](ArrayRef<Poly> shape) {
    return (product(shape) * getElementBytes(start->element))
        .materialize(b, loc);
  };
  Value kept = countBytes(start->extents), bytes = countBytes(*extents);
  return View::getRowMajor(
      runtime::GrowOp::create(b, loc, start->bytes, kept, bytes),
      start->element, *extents);
}
