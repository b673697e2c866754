//===- FormKernels.cpp - Group generics into kernels ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// One forward sweep. A group runs where its last member stood, so it takes no
// more members once an op outside it has used one of its results.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Transforms/Passes.h"

#include <deque>

namespace onnxcc {
#define GEN_PASS_DEF_FORMKERNELS
#include "onnxcc/Transforms/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using linalg::GenericOp;

namespace {
struct Group {
  SmallVector<GenericOp> members;
  Structure structure;
  bool open = true;

  bool defines(Value value) const {
    return llvm::is_contained(members, value.getDefiningOp());
  }
};

struct FormKernelsPass : onnxcc::impl::FormKernelsBase<FormKernelsPass> {
  using FormKernelsBase::FormKernelsBase;
  void runOnOperation() override;
  void formKernels(Block &block);
};
} // namespace

/// Whether `op` alone uses the reduction's result, each element once, and
/// stores along the loop that the reduction holds in vectors.
static bool isEpilogueOf(const Group &group, GenericOp op) {
  GenericOp reduction = group.members.front();
  if (group.members.size() > 1 || getStructure(op) != Structure::Map)
    return false;
  AffineMap common;
  for (OpOperand &use : reduction->getUses()) {
    if (use.getOwner() != op)
      return false;
    AffineMap map = op.getMatchingIndexingMap(&use);
    if (common && common != map)
      return false;
    common = map;
  }
  unsigned last = op.getNumLoops() - 1;
  return common.isPermutation() && common.getDimPosition(last) == last;
}

/// Whether `op` needs only the current row of each of the group's results.
static bool continuesRows(const Group &group, GenericOp op) {
  constexpr size_t maxStages = 16;
  GenericOp first = group.members.front();
  unsigned outer = first.getNumParallelLoops();
  Structure structure = getStructure(op);
  if (group.members.size() >= maxStages ||
      !(structure == Structure::Row
            ? op.getNumParallelLoops() == outer
            : structure == Structure::Map && op.getNumLoops() >= outer))
    return false;

  // A few long rows are better spread over threads one op at a time.
  constexpr int64_t minRows = 8, longRow = 1 << 14;
  auto rows = cast<ShapedType>(first.getResult(0).getType());
  auto result = cast<ShapedType>(op.getResult(0).getType());
  if (rows.hasStaticShape() && rows.getNumElements() < minRows &&
      (!result.hasStaticShape() || result.getNumElements() > minRows * longRow))
    return false;

  for (OpOperand &operand : op->getOpOperands()) {
    if (!group.defines(operand.get()))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    for (unsigned loop = 0; loop < outer; ++loop)
      if (map.getResult(loop) != getAffineDimExpr(loop, op.getContext()))
        return false;
  }
  return true;
}

static bool canJoin(const Group &group, GenericOp op) {
  if (!group.open)
    return false;
  for (Operation &inner : *op.getBody())
    if (llvm::any_of(inner.getOperands(),
                     [&](Value value) { return group.defines(value); }))
      return false;
  switch (group.structure) {
  case Structure::Contraction:
  case Structure::Window:
    return isEpilogueOf(group, op);
  case Structure::Row:
    return continuesRows(group, op);
  case Structure::Map:
  case Structure::Plain:
    return false;
  }
  llvm_unreachable("unknown structure");
}

static void wrapInKernel(const Group &group) {
  auto escapes = [&](OpOperand &use) {
    return !llvm::is_contained(group.members, use.getOwner());
  };
  SmallVector<Value> results;
  SmallVector<Location> locations;
  for (GenericOp member : group.members) {
    locations.push_back(member.getLoc());
    if (member == group.members.back() ||
        llvm::any_of(member->getUses(), escapes))
      llvm::append_range(results, member.getResults());
  }

  OpBuilder b(group.members.back());
  Location loc = b.getFusedLoc(locations);
  auto kernel = kernel::GroupOp::create(b, loc, ValueRange(results).getTypes());
  for (auto [inner, outer] : llvm::zip_equal(results, kernel.getResults()))
    inner.replaceUsesWithIf(outer, escapes);
  Block *body = b.createBlock(&kernel.getRegion());
  for (GenericOp member : group.members)
    member->moveBefore(body, body->end());
  kernel::YieldOp::create(b, loc, results);
}

void FormKernelsPass::formKernels(Block &block) {
  std::deque<Group> groups;
  DenseMap<Operation *, Group *> groupOf;
  for (Operation &op : block) {
    SetVector<Group *> used;
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (Group *group = groupOf.lookup(operand.getDefiningOp()))
          used.insert(group);
    });

    Group *own = nullptr;
    if (auto generic = dyn_cast<GenericOp>(op)) {
      for (Group *group : used)
        if (fuse && !own && canJoin(*group, generic))
          own = group;
      if (!own)
        own = &groups.emplace_back(Group{{}, getStructure(generic)});
      own->members.push_back(generic);
      groupOf[generic] = own;
    } else if (!isa<kernel::GroupOp, kernel::LoopsOp>(op)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          formKernels(inner);
    }
    for (Group *group : used)
      group->open &= group == own;
  }
  for (const Group &group : groups)
    wrapInKernel(group);
}

void FormKernelsPass::runOnOperation() {
  formKernels(*getOperation().getBody());
}
