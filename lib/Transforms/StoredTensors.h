//===- StoredTensors.h - Tensors and the forms they are stored in ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_STOREDTENSORS_H
#define ONNXCC_LIB_TRANSFORMS_STOREDTENSORS_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"

#include <map>

namespace onnxcc {

/// Axes of a tensor or loops of an op, from outermost to innermost.
using Order = llvm::SmallVector<unsigned, 6>;

/// The axes of `tensor` that are not known to have extent 1, in order.
Order getNonUnitAxes(mlir::Value tensor);

/// Maps each tensor of the original graph to the one that holds its elements,
/// which has its axes in some order and without those of extent 1.
class StoredTensors {
public:
  /// Records that `stored` has the axes `order` of `original`.
  void set(mlir::Value original, mlir::Value stored, const Order &order);

  /// The order in which the non-unit axes of `original` are stored.
  Order getOrder(mlir::Value original) const;

  /// The order in which `extract` is to find its tensor. Rows that a loop looks
  /// up are laid along memory once, in front of it.
  Order getOrder(mlir::tensor::ExtractOp extract) const;

  /// A tensor with the axes `order` of `original`, which include all non-unit
  /// ones. It is a copy only if those are stored in another order.
  mlir::Value get(mlir::Value original, const Order &order);

  /// `original` with all its axes in their own order.
  mlir::Value getWhole(mlir::Value original);

  /// Whether `original` is a constant or a rearranged one.
  bool isConstant(mlir::Value original) const;

  /// Whether `original` is a batch of products of two computed matrices, or a
  /// map of one, as the scores of attention are.
  bool holdsScores(mlir::Value original) const {
    return scores.contains(original);
  }
  void markScores(mlir::Value original) { scores.insert(original); }

private:
  struct Forms {
    Order order;
    std::map<Order, mlir::Value> byOrder;
  };
  llvm::DenseMap<mlir::Value, Forms> forms;
  llvm::DenseSet<mlir::Value> scores;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_TRANSFORMS_STOREDTENSORS_H
