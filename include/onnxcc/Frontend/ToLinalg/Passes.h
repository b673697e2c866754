//===- Passes.h - Lowering of ONNX ops to linalg --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_TOLINALG_PASSES_H
#define ONNXCC_FRONTEND_TOLINALG_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc::to_linalg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Frontend/ToLinalg/Passes.h.inc"

} // namespace onnxcc::to_linalg

#endif // ONNXCC_FRONTEND_TOLINALG_PASSES_H
