//===- InDoubles.h - Float functions by way of doubles ----------*- C++ -*-===//
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_TOLLVM_INDOUBLES_H
#define ONNXCC_LIB_CODEGEN_TOLLVM_INDOUBLES_H

#include "mlir/IR/Operation.h"

namespace onnxcc::to_llvm {

/// The replacement for a `sin`, `cos`, `atan` or `powf` of a vector of floats,
/// within 1 ulp. Null for any other op.
mlir::Value approximateInDoubles(mlir::Operation *op, bool hasFMA);

} // namespace onnxcc::to_llvm

#endif // ONNXCC_LIB_CODEGEN_TOLLVM_INDOUBLES_H
