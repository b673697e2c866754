//===- Limits.h - How large and deep a model may be -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_IMPORT_LIMITS_H
#define ONNXCC_FRONTEND_IMPORT_LIMITS_H

#include "onnxcc/Support/Shapes.h"

#include "mlir/IR/Diagnostics.h"

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace onnxcc {

/// Starts an error about the thing being imported.
using EmitError = llvm::function_ref<mlir::InFlightDiagnostic()>;

// The limits that docs/models.md states.
constexpr int64_t maxDensifiedBytes = int64_t(1) << 30;
constexpr unsigned maxSubgraphDepth = 30;
constexpr size_t maxBracketDepth = 200;
constexpr unsigned maxCallDepth = 100;
constexpr int64_t maxExpandedNodes = 2'000'000;

/// Explains why `shape` is not within the limits, if it is not.
llvm::LogicalResult checkShape(llvm::ArrayRef<int64_t> shape,
                               EmitError emitError);

/// Refuses functions that call themselves or that expand past the limits.
llvm::LogicalResult checkCalls(mlir::func::FuncOp main);

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_IMPORT_LIMITS_H
