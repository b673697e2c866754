//===- General.h - Which models get a general program -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_GENERAL_H
#define ONNXCC_FRONTEND_LEGALIZE_GENERAL_H

#include "mlir/IR/BuiltinOps.h"

namespace onnxcc::legalize {

/// Whether `module` has nodes only. Typed ops may have folded what the sizes
/// and the ranks of the inputs decide, so they give no general program.
bool isAsImported(mlir::ModuleOp module);

/// Whether a general program is worth what it costs: twice the time of
/// compiling, and twice the library's size.
bool isSmall(mlir::ModuleOp module);

} // namespace onnxcc::legalize

#endif // ONNXCC_FRONTEND_LEGALIZE_GENERAL_H
