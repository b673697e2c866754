//===- Halves.h - Where 16-bit floats stay narrow ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_HALVES_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_HALVES_H

#include "mlir/IR/Operation.h"

namespace onnxcc::to_linalg {

/// Tensors of `float16` and `bfloat16` are computed as `float`, and are "wide"
/// from then on. What the model stores, and is only moved, stays narrow.
class Halves {
public:
  explicit Halves(mlir::Operation *root);

  bool isWide(mlir::Value tensor) const { return wide.contains(tensor); }
  /// Whether `op` takes its 16-bit operands as `float`. If not, they round.
  bool readsWide(mlir::Operation *op) const;

private:
  void widen(mlir::Value tensor);
  void visit(mlir::OpOperand &use);

  llvm::DenseSet<mlir::Value> wide;
  llvm::SmallVector<mlir::Value> pending;
};

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_HALVES_H
