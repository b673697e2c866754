//===- Generator.h - What each way to emit a kernel provides ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A generator matches a group, chooses a schedule for it, packs its weights and
// emits its loops. Only the choice knows what anything costs: the rest obeys
// the schedule, and fits its sizes to the extents.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_GENERATORS_GENERATOR_H
#define ONNXCC_CODEGEN_GENERATORS_GENERATOR_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc {

class KernelBuilder;
class Packer;
class TensorMap;

using EmitErrorFn = llvm::function_ref<mlir::InFlightDiagnostic()>;

/// The generics of a group, and the CPU that they run on.
struct Workload {
  Workload(kernel::GroupOp group, const TargetInfo &target);

  mlir::linalg::GenericOp getLeader() const { return ops.front(); }
  /// Null if the leader is alone.
  mlir::linalg::GenericOp getEpilogue() const {
    return ops.size() > 1 ? ops[1] : mlir::linalg::GenericOp();
  }
  /// What stands for the leader's weights, if they are packed already.
  kernel::UnpackOp getUnpack() const;

  llvm::SmallVector<mlir::linalg::GenericOp> ops;
  /// Of the leader's loops. For the stage of a chain, they may be one tile's.
  llvm::SmallVector<int64_t> extents;
  const TargetInfo &target;
  bool isChained;
};

struct Preferences {
  /// If not, every group gets plain loops.
  bool optimize = true;
  bool winograd = true;
};

class Generator {
public:
  struct Traits {
    /// Whether it emits several generics together.
    bool fuses = true;
    /// Not if it keeps notes in scratch memory from task to task.
    bool canBeChained = true;
    /// Whether it takes weights from `kernel.dequantize`.
    bool readsQuantizedWeights = false;
  };

  Generator(llvm::StringRef name, Traits traits) : name(name), traits(traits) {}
  virtual ~Generator() = default;

  /// Whether it can emit these generics at all.
  virtual bool matches(const Workload &work) const = 0;
  /// Whether it is expected to beat the generators after it in the list.
  virtual bool isPreferred(const Workload &work,
                           const Preferences &options) const {
    return options.optimize;
  }
  /// The parameters that are expected to run fastest.
  virtual kernel::ScheduleAttr choose(const Workload &work) const = 0;
  /// Whether `pack` and `emit` can obey `schedule`.
  virtual llvm::LogicalResult verify(const Workload &work,
                                     kernel::ScheduleAttr schedule,
                                     EmitErrorFn emitError) const = 0;
  /// Stores constant operands in the order in which `emit` reads them.
  virtual void pack(const Workload &work, kernel::ScheduleAttr schedule,
                    Packer &packer) const = 0;
  virtual void emit(KernelBuilder &b, TensorMap &tensors, const Workload &work,
                    kernel::ScheduleAttr schedule) const = 0;

  /// The generator of a verified schedule.
  static const Generator &of(kernel::ScheduleAttr schedule);

  const llvm::StringRef name;
  const Traits traits;
};

#define ONNXCC_GENERATOR(Name) const Generator &get##Name##Generator();
#include "onnxcc/Codegen/Generators/Generators.def"

/// Verifies the schedule of `group`, and chooses what it leaves open: all, or
/// the parameters of a generator that it only names.
llvm::LogicalResult completeSchedule(kernel::GroupOp group,
                                     const TargetInfo &target,
                                     const Preferences &options = {});

/// Makes the verifier of `kernel.group` ask the generators.
void registerScheduleVerifier(mlir::DialectRegistry &registry);

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_GENERATORS_GENERATOR_H
