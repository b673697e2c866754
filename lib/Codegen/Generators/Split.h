//===- Split.h - The parts of a sequential algorithm ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_SPLIT_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_SPLIT_H

#include "KernelBuilder.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"

namespace onnxcc {

/// Replaces `op` by a parallel loop, with its working memory as scratch memory.
void emitSplit(kernel::SplitOp op, const TargetInfo &target);

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_SPLIT_H
