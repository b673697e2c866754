//===- Rewrite.h - Another sweep, over typed ops ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_REWRITE_H
#define ONNXCC_FRONTEND_LEGALIZE_REWRITE_H

#include "onnxcc/Frontend/Legalize/Node.h"

#include "mlir/IR/BuiltinOps.h"

namespace onnxcc::legalize {

/// By the operator's type, in the default domain.
using Expansions = llvm::StringMap<Expansion>;

/// Writes `@main`, which has been legalized, anew. The ops that `overrides`
/// names are expanded by it, and other primitives stay as they are.
llvm::LogicalResult rewriteModule(mlir::ModuleOp module,
                                  const Expansions &overrides);

} // namespace onnxcc::legalize

#endif // ONNXCC_FRONTEND_LEGALIZE_REWRITE_H
