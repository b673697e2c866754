//===- Passes.h - Choosing how kernels run ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_SCHEDULE_PASSES_H
#define ONNXCC_CODEGEN_SCHEDULE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Codegen/Schedule/Passes.h.inc"

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_SCHEDULE_PASSES_H
