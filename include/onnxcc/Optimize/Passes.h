//===- Passes.h - Layout, fusion and packing ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_OPTIMIZE_PASSES_H
#define ONNXCC_OPTIMIZE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace onnxcc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "onnxcc/Optimize/Passes.h.inc"

} // namespace onnxcc

#endif // ONNXCC_OPTIMIZE_PASSES_H
