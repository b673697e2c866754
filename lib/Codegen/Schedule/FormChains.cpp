//===- FormChains.cpp - Joining kernels that can share tiles --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Kernels whose results have one reader form paths. Each path is cut into the
// chains that save the most.
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

#include "onnxcc/Codegen/Generators/ChainPlan.h"
#include "onnxcc/Codegen/Machine/CostModel.h"
#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Dialect/Kernel/Attention.h"
#include "onnxcc/Dialect/Kernel/Chain.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"
#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace onnxcc {
#define GEN_PASS_DEF_FORMCHAINS
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using kernel::GroupOp;

/// The kernels, and the paddings between them.
static SmallVector<Operation *> getLinks(ArrayRef<GroupOp> kernels) {
  SmallVector<Operation *> links;
  for (GroupOp kernel : kernels) {
    links.push_back(kernel);
    if (tensor::PadOp pad = getPadding(kernel); pad && kernel != kernels.back())
      links.push_back(pad);
  }
  return links;
}

static bool canJoin(GroupOp group) {
  return canBeStage(group) && !isa<kernel::ChainOp>(group->getParentOp()) &&
         Generator::of(group.getScheduleAttr()).traits.canBeChained;
}

static bool repaysSkipping(ArrayRef<GroupOp> groups) {
  constexpr int64_t fewestKeys = 128;
  SmallVector<SmallVector<linalg::GenericOp>> stages;
  for (GroupOp group : groups)
    stages.emplace_back(group.getMembers());
  std::optional<Attention> attention = Attention::find(
      SmallVector<ArrayRef<linalg::GenericOp>>(stages.begin(), stages.end()));
  return attention && cost::multiply(getLoopExtents(attention->mask).back(),
                                     fewestKeys) >= fewestKeys;
}

/// Moves all into a chain that stands where the last did, and schedules each
/// for its part of a tile.
static void join(ArrayRef<GroupOp> groups, const ChainPlan &plan,
                 const TargetInfo &target) {
  SmallVector<Operation *> links = getLinks(groups);
  Value result = links.back()->getResult(0);
  OpBuilder b(links.back());
  Location loc = b.getFusedLoc(llvm::map_to_vector(
      groups, [](GroupOp group) { return group.getLoc(); }));
  auto chain = kernel::ChainOp::create(b, loc, result.getType(), plan.tile,
                                       repaysSkipping(groups));
  result.replaceAllUsesWith(chain);
  Block *body = b.createBlock(&chain.getRegion());
  for (Operation *link : links)
    link->moveBefore(body, body->end());
  kernel::YieldOp::create(b, loc, result);

  for (auto [stage, box] : llvm::zip_equal(groups, plan.boxes)) {
    GroupOp group = stage;
    Workload work(group, target);
    llvm::copy(box, work.extents.begin());
    group.setScheduleAttr(Generator::of(group.getScheduleAttr()).choose(work));
  }
}

static void cutIntoChains(ArrayRef<GroupOp> path, const TargetInfo &target) {
  constexpr size_t mostStages = 4;
  /// The best way to end a chain after each kernel.
  struct Choice {
    size_t length;
    ChainPlan plan;
    double total;
  };
  SmallVector<Choice, 0> best = {{0, {}, 0}};
  for (size_t end = 1; end <= path.size(); ++end) {
    best.push_back({1, {}, best.back().total});
    for (size_t length = 2; length <= std::min(end, mostStages); ++length) {
      ChainPlan plan =
          planChain(getLinks(path.slice(end - length, length)), target);
      double total = best[end - length].total + plan.savedCycles;
      if (plan.savedCycles > 0 && total > best.back().total)
        best.back() = {length, plan, total};
    }
  }
  for (size_t end = path.size(); end > 0; end -= best[end].length)
    if (size_t length = best[end].length; length > 1)
      join(path.slice(end - length, length), best[end].plan, target);
}

namespace {
struct FormChainsPass : onnxcc::impl::FormChainsBase<FormChainsPass> {
  void runOnOperation() override;
};
} // namespace

void FormChainsPass::runOnOperation() {
  if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Schedule)))
    return signalPassFailure();
  if (failed(scheduleGroups(getOperation())))
    return signalPassFailure();

  // Of two paths that meet, the longer one goes on.
  std::vector<SmallVector<GroupOp>> paths;
  DenseMap<Operation *, size_t> leadingTo;
  getOperation().walk([&](GroupOp kernel) {
    if (!canJoin(kernel))
      return;
    size_t path = leadingTo.try_emplace(kernel, paths.size()).first->second;
    if (path == paths.size())
      paths.emplace_back();
    paths[path].push_back(kernel);
    if (GroupOp reader = getReader(kernel); reader && canJoin(reader)) {
      size_t &other = leadingTo.try_emplace(reader, path).first->second;
      if (paths[other].size() < paths[path].size())
        other = path;
    }
  });
  TargetInfo target = TargetInfo::of(getOperation());
  for (const SmallVector<GroupOp> &path : paths)
    cutIntoChains(path, target);
}
