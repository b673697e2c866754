//===- Pipeline.h - The compiler's named stages ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DRIVER_PIPELINE_H
#define ONNXCC_DRIVER_PIPELINE_H

#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Pass/PassManager.h"

namespace onnxcc {

struct PipelineOptions {
  /// Whether to fuse and vectorize, or to leave every op as plain loops.
  bool optimize = true;
  /// Whether convolutions may trade multiplications for additions.
  bool winograd = true;
  /// Whether the library records the time of each kernel call.
  bool profile = false;
  /// Whether products of `float` with weights take both as `bfloat16`.
  bool bf16 = false;
  /// Whether to print each kernel's nodes and schedule.
  bool explain = false;
  /// Whether to make the general program, which assumes nothing about sizes.
  bool general = false;
  /// Whether an input gets the lowest rank that fits, if nothing settles it.
  bool guessRanks = false;
  /// The input's stage. The passes that lead up to it are left out.
  Stage done = Stage::Import;
};

/// From imported nodes to verified, typed ONNX ops in their current form.
void addOnnxStage(mlir::OpPassManager &pm, const PipelineOptions &options = {});

/// From ONNX ops to linalg on tensors, with constants folded.
void addLinalgStage(mlir::OpPassManager &pm,
                    const PipelineOptions &options = {});

/// From linalg on tensors to fused groups that have schedules.
void addScheduleStage(mlir::OpPassManager &pm, const PipelineOptions &options);

/// From those to kernels of affine loops and vector ops.
void addKernelStage(mlir::OpPassManager &pm, const PipelineOptions &options);

/// From loops to the LLVM dialect.
void addLLVMStage(mlir::OpPassManager &pm, const PipelineOptions &options);

} // namespace onnxcc

#endif // ONNXCC_DRIVER_PIPELINE_H
