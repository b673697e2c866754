//===- ScalarBody.h - The scalar regions of XLA's ops -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_SCALARBODY_H
#define ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_SCALARBODY_H

#include "onnxcc/Frontend/Legalize/Node.h"

namespace onnxcc::legalize {

/// The body of a reduction, a scatter or a sort, applied to whole tensors.
class ScalarBody {
public:
  /// A region of `node`, which takes scalars of `argumentTypes`.
  ScalarBody(Node &node, mlir::TypeRange argumentTypes,
             mlir::TypeRange resultTypes, size_t region = 0);
  /// One that combines two elements of each of `tensors` into one.
  static ScalarBody getCombiner(Node &node, llvm::ArrayRef<Expr> tensors);

  /// Its results at each position of `first`, then `second`, which all have
  /// one shape.
  Exprs operator()(llvm::ArrayRef<Expr> first,
                   llvm::ArrayRef<Expr> second = {}) const;

  /// "Add", "Mul", "Max" or "Min" if it does just that with its two arguments,
  /// and "Replace" if it gives the second. Otherwise empty.
  llvm::StringRef getOperator() const;

  struct Order {
    Expr keys;
    bool isDescending;
  };
  /// If this comparator only compares a key of each side: the keys of
  /// `tensors`.
  std::optional<Order> getOrder(llvm::ArrayRef<Expr> tensors) const;

private:
  using Copies = llvm::DenseMap<mlir::Value, Expr>;

  bool isInside(mlir::Value value) const;
  /// The ops that `roots` need, in their order, if all are elementwise.
  std::optional<llvm::SmallVector<mlir::Operation *>>
  findOps(mlir::ValueRange roots) const;
  std::optional<Exprs> replay(mlir::ValueRange roots,
                              llvm::ArrayRef<Expr> tensors) const;
  bool areMirrored(mlir::Value left, mlir::Value right) const;

  Node &node;
  const Graph *graph;
  Values arguments, results;
};

/// As ScatterND, with `body` to combine what is there with each update.
Exprs scatterWith(const ScalarBody &body, llvm::ArrayRef<Expr> operands,
                  Expr positions, llvm::ArrayRef<Expr> updates);

} // namespace onnxcc::legalize

#endif // ONNXCC_LIB_FRONTEND_LEGALIZE_XLA_SCALARBODY_H
