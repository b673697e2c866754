//===- Choices.h - Options that last from one run to the next -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A run that stops at a stage of MLIR records its target and options in the
// module, and the run that carries on follows them. An option that can take no
// effect is refused.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_DRIVER_CHOICES_H
#define ONNXCC_LIB_DRIVER_CHOICES_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Driver/Compile.h"

namespace onnxcc {

/// Refuses an option that does not apply to what is emitted.
llvm::Error checkEmitted(const CompileOptions &options);

/// The CPUs' names, each once.
llvm::SmallVector<llvm::StringRef> getCPUs(const CompileOptions &options);

/// The targets for `module`, which has been through the stage `done`. The most
/// demanding comes first.
llvm::Expected<llvm::SmallVector<TargetInfo, 1>>
chooseTargets(const CompileOptions &options, mlir::ModuleOp module, Stage done);

/// The options for the remaining stages, which it also records in `module`.
llvm::Expected<PipelineOptions> choosePipeline(const CompileOptions &options,
                                               mlir::ModuleOp module,
                                               Stage done);

} // namespace onnxcc

#endif // ONNXCC_LIB_DRIVER_CHOICES_H
