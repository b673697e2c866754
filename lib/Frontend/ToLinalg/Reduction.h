//===- Reduction.h - Reductions over some axes of a tensor ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_REDUCTION_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_REDUCTION_H

#include "Lowering.h"

namespace onnxcc::to_linalg {

/// Sees a shape as rows that run along the reduced axes. A statistic is a
/// tensor with one element for each row.
class Rows {
public:
  Rows(Lowering &l, llvm::ArrayRef<Dim> shape, const ReducePlan &isReduced);
  /// Rows along the axes from `begin` up to `end`.
  Rows(Lowering &l, llvm::ArrayRef<Dim> shape, int64_t begin, int64_t end);

  /// The number of elements in a row, as a value of type `type`.
  Scalar getLength(mlir::Type type) const {
    return l.index(product(window)).to(type);
  }
  /// Within a term: the position along the first reduced axis.
  Scalar getPosition() const {
    return l.position(static_cast<int64_t>(outer.size()));
  }

  /// A statistic. The term gets an element of `x`, and the row's `statistics`.
  Tensor reduce(Combiner combiner, const Tensor &x, Body term = {},
                llvm::ArrayRef<Tensor> statistics = {}) const;
  /// A statistic that is computed from others.
  Tensor map(llvm::ArrayRef<Access> statistics, Body body) const {
    return l.map(outer, statistics, body);
  }
  Tensor getMean(const Tensor &x, Body term = {},
                 llvm::ArrayRef<Tensor> statistics = {}) const;
  /// The position of each row's first, or last, extreme element.
  Tensor find(Combiner extreme, const Tensor &x, bool last) const;

  /// A statistic as an input of a map over the whole shape. The reduced axes
  /// are known.
  Access spread(const Tensor &statistic) const { return {statistic, kept}; }

private:
  Lowering &l;
  Shape outer;
  Dims window;
  Indices element, kept;
};

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_REDUCTION_H
