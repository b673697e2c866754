//===- Passes.h - Passes from imported nodes to typed ONNX ops --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LEGALIZE_PASSES_H
#define ONNXCC_LEGALIZE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc::legalize {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Legalize/Passes.h.inc"

} // namespace onnxcc::legalize

#endif // ONNXCC_LEGALIZE_PASSES_H
