//===- Scores.h - The scores and the masks of attention ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_SCORES_H
#define ONNXCC_LIB_TRANSFORMS_SCORES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc {

/// Whether repeating or cutting the operands of `op` along a loop does the same
/// to its result.
bool followsOperands(mlir::linalg::GenericOp op);

/// Whether `tensor` has one use, and comes through a few such maps from a
/// contraction of two tensors that are no constants, as scores do.
bool comesFromProduct(mlir::Value tensor, int steps = 8);

/// Whether `tensor` is like a causal or a padding mask: it grows with the
/// square of a length, but a few maps compute it from values for its rows and
/// for its columns, about as quickly as it could be loaded.
bool isComputedMask(mlir::Value tensor);

/// Whether the last two axes that `map` reads are its last two loops.
bool endsInLastLoops(mlir::AffineMap map);

} // namespace onnxcc

#endif // ONNXCC_LIB_TRANSFORMS_SCORES_H
