//===- ScalarInputs.h - The ranks of scalar inputs --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_SCALARINPUTS_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_SCALARINPUTS_H

#include "onnxcc/Frontend/Legalize/Node.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace onnxcc::legalize {

/// ONNX Runtime takes any shape for an input that is declared as a scalar. This
/// follows each such input through a sweep, to see what that would change.
class ScalarInputs {
public:
  explicit ScalarInputs(mlir::func::FuncOp function);

  /// `inputs` are as the model gave them to `node`.
  void note(const Node &node, mlir::ValueRange inputs,
            mlir::ValueRange results);
  void noteRankMatters(mlir::ValueRange values);

  /// Whether a list of one element gives the same results as the scalar.
  bool takesList(unsigned input) const { return isListAlike[input]; }
  /// Whether other shapes may give other results, and not just an error.
  bool takesOthers(unsigned input) const { return hasOthers[input]; }

private:
  /// For each scalar, the inputs whose shapes it would take on.
  llvm::DenseMap<mlir::Value, llvm::SmallSetVector<unsigned, 2>> sources;
  llvm::BitVector isListAlike, hasOthers;
};

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_SCALARINPUTS_H
