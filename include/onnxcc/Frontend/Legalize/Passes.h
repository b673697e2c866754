//===- Passes.h - Passes from imported nodes to typed ONNX ops --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_PASSES_H
#define ONNXCC_FRONTEND_LEGALIZE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc::legalize {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Frontend/Legalize/Passes.h.inc"

} // namespace onnxcc::legalize

#endif // ONNXCC_FRONTEND_LEGALIZE_PASSES_H
