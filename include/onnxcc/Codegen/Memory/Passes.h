//===- Passes.h - From tensors to planned buffers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_MEMORY_PASSES_H
#define ONNXCC_CODEGEN_MEMORY_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Codegen/Memory/Passes.h.inc"

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_MEMORY_PASSES_H
