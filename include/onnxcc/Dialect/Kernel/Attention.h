//===- Attention.h - Stages that skip masked keys ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_ATTENTION_H
#define ONNXCC_DIALECT_KERNEL_ATTENTION_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <optional>

namespace onnxcc {

/// Three stages of a chain: a contraction whose epilogue masks its scores, a
/// softmax along their last axis, the keys, and a contraction over the keys. A
/// key whose score is far below its row's greatest adds nothing to a result.
struct Attention {
  /// The first such stages, given the generics of each of a chain's.
  static std::optional<Attention>
  find(llvm::ArrayRef<llvm::ArrayRef<mlir::linalg::GenericOp>> stages);

  /// From this far below the greatest score on, a weight is exactly zero.
  static constexpr double reach = 176;

  size_t firstStage;
  mlir::linalg::GenericOp scores, mask;
  llvm::ArrayRef<mlir::linalg::GenericOp> softmax;
  /// The epilogue may be null.
  mlir::linalg::GenericOp sums, epilogue;
  /// Whether `mask` never falls as its score rises (1), or never rises (-1).
  int direction;
};

} // namespace onnxcc

#endif // ONNXCC_DIALECT_KERNEL_ATTENTION_H
