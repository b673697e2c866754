//===- AxisOrder.h - The layout that each op wants ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_AXISORDER_H
#define ONNXCC_LIB_TRANSFORMS_AXISORDER_H

#include "StoredTensors.h"
#include "VectorInputs.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc {

struct GenericLayout {
  /// The loops that remain: the result's stored axes, then the reductions.
  Order loops;
  /// The order in which each input's axes are to be stored.
  llvm::SmallVector<Order> inputs;
  /// As `StoredTensors::holdsScores`.
  bool givesScores = false;
};

GenericLayout chooseGenericLayout(mlir::linalg::GenericOp op,
                                  const StoredTensors &stored,
                                  const VectorInputs &vectorInputs);

/// Permutes those of `order` that `leader` has into `leader`'s order.
Order followOrder(Order order, const Order &leader);

} // namespace onnxcc

#endif // ONNXCC_LIB_TRANSFORMS_AXISORDER_H
