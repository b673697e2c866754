//===- Schedule.cpp - A schedule for every group --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Dialect/Module/Stage.h"

namespace onnxcc {
#define GEN_PASS_DEF_SCHEDULE
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;
using kernel::GroupOp;

LogicalResult onnxcc::scheduleGroups(ModuleOp module,
                                     const Preferences &options) {
  TargetInfo target = TargetInfo::settle(module);
  SmallVector<GroupOp> groups;
  module.walk([&](GroupOp group) { groups.push_back(group); });
  for (GroupOp group : groups) {
    if (failed(completeSchedule(group, target, options)))
      return failure();
    kernel::ScheduleAttr schedule = group.getScheduleAttr();
    SmallVector<linalg::GenericOp> members = group.getMembers();
    if (members.size() == 1 || Generator::of(schedule).traits.fuses)
      continue;
    kernel::unwrap(group);
    for (linalg::GenericOp member : members)
      GroupOp::wrap(member).setScheduleAttr(schedule);
  }
  return success();
}

namespace {
struct SchedulePass : onnxcc::impl::ScheduleBase<SchedulePass> {
  using ScheduleBase::ScheduleBase;
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Buffers)))
      return signalPassFailure();
    if (failed(scheduleGroups(getOperation(), {optimize, winograd})))
      signalPassFailure();
  }
};
} // namespace
