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

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"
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
};

struct FormKernelsPass : onnxcc::impl::FormKernelsBase<FormKernelsPass> {
  using FormKernelsBase::FormKernelsBase;
  void runOnOperation() override;
  void formKernels(Block &block);
};
} // namespace

/// A few long rows are better spread over threads one op at a time.
static bool repaysSharingRows(const Group &group, GenericOp op) {
  constexpr size_t maxStages = 16;
  constexpr int64_t minRows = 4, longRow = 1 << 15;
  auto rows = cast<ShapedType>(group.members.front()->getResult(0).getType());
  auto result = cast<ShapedType>(op.getResult(0).getType());
  return group.members.size() < maxStages &&
         (!rows.hasStaticShape() || rows.getNumElements() >= minRows ||
          (result.hasStaticShape() &&
           result.getNumElements() <= minRows * longRow));
}

static bool canJoin(const Group &group, GenericOp op) {
  if (!group.open)
    return false;
  switch (group.structure) {
  case Structure::Contraction:
  case Structure::Window:
    return group.members.size() == 1 && isEpilogueOf(group.members.front(), op);
  case Structure::Row:
    return continuesRows(group.members, op) && repaysSharingRows(group, op);
  case Structure::Map:
  case Structure::Plain:
    return false;
  }
  llvm_unreachable("unknown structure");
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
    } else if (!isa<kernel::ChainOp, kernel::GroupOp, kernel::LoopsOp>(op)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          formKernels(inner);
    }
    for (Group *group : used)
      group->open &= group == own;
  }
  for (const Group &group : groups)
    kernel::GroupOp::wrap(group.members);
}

void FormKernelsPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Schedule)))
    return signalPassFailure();
  formKernels(*getOperation().getBody());
  setStage(getOperation(), Stage::Schedule);
}
