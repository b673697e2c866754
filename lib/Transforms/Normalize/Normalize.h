//===- Normalize.h - Parts of --normalize-linalg ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_NORMALIZE_NORMALIZE_H
#define ONNXCC_LIB_TRANSFORMS_NORMALIZE_NORMALIZE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc::normalize {

/// Inlines every call of `main`, and erases the other functions.
llvm::LogicalResult inlineCalls(mlir::func::FuncOp main);

/// Checks at run time the sizes on which `op` relies, unless they are known.
void addSizeChecks(mlir::Operation *op);

/// If `op` is no structured op and has an equivalent in the linalg stage,
/// replaces it by that. Structured ops among the new ones may have any form.
void expand(mlir::Operation *op);

/// Whether `op` is a generic or a fill as the linalg stage has them.
bool isNormal(mlir::linalg::LinalgOp op);

/// Whether a loop of `op` is static in one operand and dynamic in another.
bool hasMixedExtents(mlir::linalg::LinalgOp op);

/// Replaces `op` by normal generics or, if it is sequential, `kernel.loops`.
void rebuild(mlir::linalg::LinalgOp op);

/// The extent of each loop of `op`.
llvm::SmallVector<mlir::OpFoldResult>
createLoopExtents(mlir::OpBuilder &b, mlir::linalg::LinalgOp op);

/// A generic that computes each element from those of `inputs` at its place.
mlir::Value
createMap(mlir::ImplicitLocOpBuilder &b,
          llvm::ArrayRef<mlir::OpFoldResult> extents, mlir::Type element,
          mlir::ValueRange inputs,
          llvm::function_ref<mlir::Value(mlir::ValueRange elements)> compute);

/// Loops from zero to `extents`.
void createLoops(mlir::ImplicitLocOpBuilder &b,
                 llvm::ArrayRef<mlir::OpFoldResult> extents,
                 llvm::function_ref<void(mlir::ValueRange indices)> buildBody);

/// `tensor` with the type `type`.
mlir::Value castTo(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor,
                   mlir::Type type);

} // namespace onnxcc::normalize

#endif // ONNXCC_LIB_TRANSFORMS_NORMALIZE_NORMALIZE_H
