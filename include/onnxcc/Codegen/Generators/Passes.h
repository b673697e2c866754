//===- Passes.h - Kernel generation ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_GENERATORS_PASSES_H
#define ONNXCC_CODEGEN_GENERATORS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Codegen/Generators/Passes.h.inc"

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_GENERATORS_PASSES_H
