//===- Sums.h - Long sums, in blocks ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_SUMS_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_SUMS_H

#include "Tasks.h"

namespace onnxcc {

/// Nested loops that are cut into blocks of about `limit` steps. The loops
/// before `loop` run one iteration in each block, and those after it all.
struct LoopCut {
  LoopCut() = default;
  /// A step of the last loop covers `lanes` iterations.
  LoopCut(KernelBuilder &b, llvm::ArrayRef<Poly> extents, int64_t limit,
          int64_t lanes = 1);

  unsigned loop = 0;
  Blocks blocks{1};
  /// The steps of the loops after `loop`.
  int64_t innerSteps = 1;
};

/// Adds the terms of the loops `extents` to the `f32` values in `sums`. `body`
/// does that for one box of them. If there are many, each box starts from zero,
/// and the totals are doubles.
void sumInBlocks(KernelBuilder &b, llvm::ArrayRef<Poly> extents, int64_t lanes,
                 Values &sums,
                 llvm::function_ref<void(llvm::ArrayRef<Poly> starts,
                                         llvm::ArrayRef<Poly> sizes)>
                     body);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_SUMS_H
