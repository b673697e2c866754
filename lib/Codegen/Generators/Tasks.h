//===- Tasks.h - Work for the thread pool -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_TASKS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_TASKS_H

#include "KernelBuilder.h"

namespace onnxcc {

/// A loop that is cut into blocks.
struct Blocks {
  /// One block.
  explicit Blocks(const Poly &extent) : extent(extent), size(extent) {}
  /// Blocks of about `wanted` iterations, a multiple of `unit`. They are equal
  /// if a divisor of the extent is near.
  Blocks(KernelBuilder &b, const Poly &extent, int64_t wanted,
         int64_t unit = 1);

  /// The iterations in block `block`.
  Poly getSize(KernelBuilder &b, const Poly &block) const {
    return count * size == extent ? size : b.min(size, extent - block * size);
  }

  /// Cuts each block into so many `pieces`, of whole `unit`s.
  void refine(KernelBuilder &b, const Poly &pieces, int64_t unit);

  Poly extent;
  Poly size;
  Poly count = 1;
};

/// Runs `body` at each point of a space, on all threads. Neighbouring points
/// run on the same thread, and so many form a task as have `grain` steps, if
/// one has `steps`. The body's `scratch` is null if `scratchBytes` is zero.
///
/// Inside a body that has scratch memory, further calls make plain loops. Their
/// `scratchBytes` must not depend on the point.
void forEachPoint(
    KernelBuilder &b, llvm::ArrayRef<Poly> extents, const Poly &steps,
    const Poly &grain, const Poly &scratchBytes,
    llvm::function_ref<void(Polys point, mlir::Value scratch)> body);

/// Into how many parts to cut each of `others` runs of `units`: at least
/// `fewest`, and up to `most` if the threads would run out of tasks. Beginning
/// a part takes as long as `setUp` units do. No result may depend on it.
Poly chooseParts(KernelBuilder &b, const Poly &others, const Poly &units,
                 const Poly &fewest, const Poly &most, int64_t setUp = 0);

/// By how much to divide the `grain` of a kernel that has so many `steps` in
/// all. No result may depend on it.
Poly chooseFineness(KernelBuilder &b, const Poly &steps, int64_t grain);

/// Leaves `key`, which is not negative, for this thread's next task, and gives
/// what its last task left, or -1. Takes the first 8 bytes of the outermost
/// body's `scratch`.
Poly exchangeNote(KernelBuilder &b, mlir::Value scratch, const Poly &key);

/// Runs `prepare` unless this thread's last task left the same `key`.
void unlessLastTaskDid(KernelBuilder &b, mlir::Value scratch, const Poly &key,
                       llvm::function_ref<void()> prepare);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_TASKS_H
