//===- Emit.h - Several stages, one tile at a time --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_CHAIN_EMIT_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_CHAIN_EMIT_H

#include "../Nest.h"

#include "onnxcc/Codegen/Generators/Generator.h"

namespace onnxcc {

/// The generics of a group that has been unwrapped, and how they run.
struct ScheduledWork {
  Workload work;
  kernel::ScheduleAttr schedule;

  void emit(KernelBuilder &b, TensorMap &tensors) const {
    Generator::of(schedule).emit(b, tensors, work, schedule);
  }
};

/// `tile` and `skips` are those of `kernel.chain`.
void emitChain(KernelBuilder &b, TensorMap &tensors,
               llvm::ArrayRef<ScheduledWork> stages,
               llvm::ArrayRef<int64_t> tile, bool skips);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_CHAIN_EMIT_H
