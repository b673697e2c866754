//===- Groups.cpp - What groups and chains may hold -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Chain.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::kernel;
using linalg::GenericOp;

SmallVector<GenericOp> GroupOp::getMembers() {
  return llvm::to_vector(getOps<GenericOp>());
}

GenericOp GroupOp::getLeader() { return *getOps<GenericOp>().begin(); }

GroupOp GroupOp::wrap(ArrayRef<GenericOp> members) {
  auto escapes = [&](OpOperand &use) {
    return !llvm::is_contained(members, use.getOwner());
  };
  SmallVector<Value> results;
  SmallVector<Location> locations;
  for (GenericOp member : members) {
    locations.push_back(member.getLoc());
    if (member == members.back() || llvm::any_of(member->getUses(), escapes))
      llvm::append_range(results, member.getResults());
  }

  OpBuilder b(members.back());
  Location loc = b.getFusedLoc(locations);
  auto group =
      GroupOp::create(b, loc, ValueRange(results).getTypes(), ScheduleAttr());
  for (auto [inner, outer] : llvm::zip_equal(results, group.getResults()))
    inner.replaceUsesWithIf(outer, escapes);
  Block *body = b.createBlock(&group.getRegion());
  for (GenericOp member : members)
    member->moveBefore(body, body->end());
  YieldOp::create(b, loc, results);
  return group;
}

void kernel::unwrap(Operation *op) {
  Block &body = op->getRegion(0).front();
  op->replaceAllUsesWith(body.back().getOperands());
  body.back().erase();
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         body.getOperations());
  op->erase();
}

LogicalResult GroupOp::verifyRegions() {
  for (Operation &op : getBody()->without_terminator())
    if (auto member = dyn_cast<GenericOp>(op);
        !isa<UnpackOp>(op) &&
        !(member && member.hasPureTensorSemantics() && op.getNumResults() == 1))
      return emitOpError("holds ")
             << op.getName() << ", expected generics that give one tensor";
  SmallVector<GenericOp> members = getMembers();
  if (members.empty())
    return emitOpError("expects a linalg.generic");

  OperandRange yielded = getBody()->back().getOperands();
  for (Value result : yielded)
    if (!llvm::is_contained(members, result.getDefiningOp()) ||
        llvm::count(yielded, result) > 1)
      return emitOpError("must yield results of its generics, each once");
  if (!llvm::is_contained(yielded, members.back().getResult(0)))
    return emitOpError("must yield the result of its last generic");
  if (!isOneWithEpilogue(members) && !formsRows(members))
    return emitOpError("holds generics that are neither a reduction with its "
                       "epilogue, nor the stages of a row");

  const auto *generators =
      (*this)->getDialect()->getRegisteredInterface<ScheduleVerifier>();
  return generators ? generators->verify(*this) : success();
}

LogicalResult UnpackOp::verify() {
  auto user = (*this)->hasOneUse() ? dyn_cast<GenericOp>(*(*this)->user_begin())
                                   : GenericOp();
  if (!user || user != cast<GroupOp>((*this)->getParentOp()).getLeader())
    return emitOpError("expects one use, by the first generic of its group");
  if (llvm::any_of(getOperands(), [&](Value panels) {
        return panels.getParentBlock() == (*this)->getBlock();
      }))
    return emitOpError("expects panels from outside its group");
  return success();
}

LogicalResult ChainOp::verifyRegions() {
  auto stages = llvm::to_vector(getOps<GroupOp>());
  if (stages.size() < 2 || !llvm::all_of(stages, canBeStage))
    return emitOpError("expects two or more groups, each of one result and "
                       "none of plain loops");
  size_t numOps = stages.size() + 1;
  for (auto [stage, next] : llvm::zip(stages, ArrayRef(stages).drop_front())) {
    if (getReader(stage) != next)
      return emitOpError("expects only the next group to read each result");
    numOps += getPadding(stage) != nullptr;
  }
  if (numOps != getBody()->getOperations().size() ||
      getBody()->back().getOperand(0) != stages.back().getResult(0))
    return emitOpError("must hold only groups and the paddings between them, "
                       "and yield the last result");

  GenericOp last = stages.back().getMembers().back();
  unsigned numTiled = countTiledAxes(last, stages.back().getLeader());
  if (static_cast<int64_t>(getTile().size()) != getType().getRank())
    return emitOpError("expects a tile size for each axis of its result");
  for (auto [axis, size] : llvm::enumerate(getTile()))
    if (!llvm::isUInt<31>(size) || (size != 0 && axis >= numTiled))
      return emitOpError("cannot cut axis ")
             << axis << " into tiles of " << size;
  return success();
}
