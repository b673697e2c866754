//===- PackWeights.cpp - Store weights as their schedules read them -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

#include "onnxcc/Codegen/Generators/Packer.h"
#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace onnxcc {
#define GEN_PASS_DEF_PACKWEIGHTS
#include "onnxcc/Codegen/Schedule/Passes.h.inc"
} // namespace onnxcc

using namespace mlir;
using namespace onnxcc;

namespace {
struct PackWeightsPass : onnxcc::impl::PackWeightsBase<PackWeightsPass> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Linalg, Stage::Schedule)))
      return signalPassFailure();
    if (failed(scheduleGroups(getOperation())))
      return signalPassFailure();
    TargetInfo target = TargetInfo::of(getOperation());
    Packer packer(getOperation());
    SmallVector<kernel::GroupOp> groups;
    getOperation().walk(
        [&](kernel::GroupOp group) { groups.push_back(group); });
    for (kernel::GroupOp group : groups) {
      kernel::ScheduleAttr schedule = group.getScheduleAttr();
      Generator::of(schedule).pack(Workload(group, target), schedule, packer);
    }
  }
};
} // namespace
