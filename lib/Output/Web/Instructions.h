//===- Instructions.h - LLVM IR for WebAssembly's back end ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_OUTPUT_WEB_INSTRUCTIONS_H
#define ONNXCC_LIB_OUTPUT_WEB_INSTRUCTIONS_H

#include "llvm/IR/Function.h"
#include "llvm/IR/LegacyPassManager.h"

namespace onnxcc {

/// Rewrites what the back end cannot select, or would select badly.
void prepareForWebAssembly(llvm::Function &function);

/// Makes integers of all 16-bit floats. The back end converts them one by one,
/// and never finishes with some vectors of them.
void softenNarrowFloats(llvm::Function &function);

/// For the back end's passes, to which it adds one of ours.
std::unique_ptr<llvm::legacy::PassManager> createWebAssemblyPasses();

} // namespace onnxcc

#endif // ONNXCC_LIB_OUTPUT_WEB_INSTRUCTIONS_H
