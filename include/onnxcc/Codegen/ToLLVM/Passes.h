//===- Passes.h - Passes from kernels to the LLVM dialect -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_TOLLVM_PASSES_H
#define ONNXCC_CODEGEN_TOLLVM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc::to_llvm {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Codegen/ToLLVM/Passes.h.inc"

/// What `@main` is called afterwards. Each function gets such a prefix, so that
/// none can take the name of a function of libc or libm.
inline constexpr llvm::StringLiteral entryName = "onnxcc.main";

} // namespace onnxcc::to_llvm

#endif // ONNXCC_CODEGEN_TOLLVM_PASSES_H
