//===- Generator.cpp - Picking and checking a generator for a group -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Codegen/Generators/Generator.h"

#include "onnxcc/Dialect/Kernel/Structure.h"

using namespace mlir;
using namespace onnxcc;
using kernel::GroupOp;
using kernel::ScheduleAttr;

Workload::Workload(GroupOp group, const TargetInfo &target)
    : ops(group.getMembers()), extents(getLoopExtents(ops.front())),
      target(target), isChained(isa<kernel::ChainOp>(group->getParentOp())) {}

kernel::UnpackOp Workload::getUnpack() const {
  for (Value operand : getLeader()->getOperands())
    if (auto unpack = operand.getDefiningOp<kernel::UnpackOp>())
      return unpack;
  return {};
}

static ArrayRef<const Generator *> getGenerators() {
  static const Generator *const generators[] = {
#define ONNXCC_GENERATOR(Name) &get##Name##Generator(),
#include "onnxcc/Codegen/Generators/Generators.def"
  };
  return generators;
}

static const Generator *findGenerator(ScheduleAttr schedule) {
  for (const Generator *generator : getGenerators())
    if (generator->name == schedule.getGenerator())
      return generator;
  return nullptr;
}

const Generator &Generator::of(ScheduleAttr schedule) {
  const Generator *generator = findGenerator(schedule);
  assert(generator && "the schedule is verified");
  return *generator;
}

static bool accepts(const Generator &generator, const Workload &work) {
  if (work.isChained && !generator.traits.canBeChained)
    return false;
  for (OpOperand &operand : work.getLeader()->getOpOperands()) {
    if (operand.get().getDefiningOp<kernel::DequantizeOp>() &&
        !generator.traits.readsQuantizedWeights)
      return false;
    auto unpack = operand.get().getDefiningOp<kernel::UnpackOp>();
    if (unpack &&
        (unpack.getPacking().getGenerator() != generator.name ||
         getStructure(work.getLeader()) != Structure::Contraction ||
         operand.getOperandNumber() != getVectorInput(work.getLeader())))
      return false;
  }
  return generator.matches(work);
}

static LogicalResult verifySchedule(GroupOp group, const Workload &work) {
  ScheduleAttr schedule = group.getScheduleAttr();
  const Generator *generator = findGenerator(schedule);
  if (!generator || !accepts(*generator, work)) {
    SmallVector<StringRef> others;
    for (const Generator *other : getGenerators())
      if (accepts(*other, work))
        others.push_back(other->name);
    return group.emitOpError("cannot be emitted by the generator ")
           << schedule.getGenerator() << ", expected "
           << (others.empty() ? "other weights" : llvm::join(others, " or "));
  }
  if (schedule.getParameters().empty())
    return success();
  return generator->verify(work, schedule, [&] {
    return group.emitOpError("has an impossible schedule: ");
  });
}

LogicalResult onnxcc::completeSchedule(GroupOp group, const TargetInfo &target,
                                       const Preferences &options) {
  Workload work(group, target);
  const Generator *chosen = nullptr;
  if (ScheduleAttr schedule = group.getScheduleAttr()) {
    if (failed(verifySchedule(group, work)))
      return failure();
    if (!schedule.getParameters().empty())
      return success();
    chosen = &Generator::of(schedule);
  } else {
    for (const Generator *generator : getGenerators()) {
      if (!accepts(*generator, work))
        continue;
      chosen = generator;
      if (generator->isPreferred(work, options))
        break;
    }
  }
  if (!chosen)
    return group.emitOpError("has weights in a form that no generator reads");
  group.setScheduleAttr(chosen->choose(work));
  // Weights that were packed beforehand may suit no schedule.
  return work.getUnpack() ? verifySchedule(group, work) : success();
}

namespace {
struct Verifier : kernel::ScheduleVerifier {
  using ScheduleVerifier::ScheduleVerifier;
  LogicalResult verify(GroupOp group) const override {
    if (!group.getScheduleAttr())
      return success();
    TargetInfo target = TargetInfo::of(group);
    return verifySchedule(group, Workload(group, target));
  }
};
} // namespace

void onnxcc::registerScheduleVerifier(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, kernel::KernelDialect *dialect) {
    dialect->addInterfaces<Verifier>();
  });
}
