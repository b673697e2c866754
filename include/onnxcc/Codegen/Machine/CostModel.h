//===- CostModel.h - The core that all schedules are chosen for -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `TargetInfo` has what differs between CPUs. These figures are the same for
// all, and only rank the choices: no result depends on them.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_MACHINE_COSTMODEL_H
#define ONNXCC_CODEGEN_MACHINE_COSTMODEL_H

#include "onnxcc/Codegen/Machine/TargetInfo.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc::cost {

/// The core starts so many vector instructions a cycle, and as many loads.
inline constexpr double instructionsPerCycle = 2;
inline constexpr double fmaLatencyCycles = 4;

/// What it reads from its second-level cache, and from memory.
inline constexpr double cacheBytesPerCycle = 24, memoryBytesPerCycle = 5;
/// Its part of the last-level cache.
inline constexpr double sharedCacheBytes = 8 << 20;
/// How far ahead a stream from memory must be asked for.
inline constexpr int64_t streamBytes = 8192;

/// The vector instructions that repay handing a task to another thread.
inline constexpr int64_t taskInstructions = 8192;

/// What a dynamic extent is taken to be: a batch, a window's taps, an image's
/// side after some strides, or any other length.
inline constexpr int64_t guessedBatch = 2, guessedTaps = 16, guessedSide = 24,
                         guessedLength = 192;

/// Whether weights of this size stay cached while a kernel runs.
inline bool staysCached(const TargetInfo &target, int64_t bytes) {
  return bytes <= target.l2Bytes / 4;
}

/// About how many instructions the arithmetic in the body of `op` takes.
int64_t countArithmetic(mlir::linalg::GenericOp op);

/// The same with its loads and its store. `inRegisters` is not loaded. Without
/// an op there is only the store.
int64_t countInstructions(mlir::linalg::GenericOp op,
                          mlir::Value inRegisters = {});

/// The product of `extents`, or `ifDynamic` if one of them is.
int64_t multiply(llvm::ArrayRef<int64_t> extents,
                 int64_t ifDynamic = mlir::ShapedType::kDynamic);

} // namespace onnxcc::cost

#endif // ONNXCC_CODEGEN_MACHINE_COSTMODEL_H
