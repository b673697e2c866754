//===- Schedule.h - A schedule for every group ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_SCHEDULE_SCHEDULE_H
#define ONNXCC_LIB_CODEGEN_SCHEDULE_SCHEDULE_H

#include "onnxcc/Codegen/Generators/Generator.h"

namespace onnxcc {

/// Completes the schedules in `module`, and parts the generics of a group whose
/// generator does not fuse.
llvm::LogicalResult scheduleGroups(mlir::ModuleOp module,
                                   const Preferences &options = {});

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_SCHEDULE_SCHEDULE_H
