//===- DeadOps.h - Erasing what nothing uses --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_DEADOPS_H
#define ONNXCC_SUPPORT_DEADOPS_H

#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace onnxcc {

/// Erases the ops within `block` that are trivially dead, or become so.
inline void eraseDeadOps(mlir::Block &block) {
  block.walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>(
      [](mlir::Operation *op) {
        if (mlir::isOpTriviallyDead(op))
          op->erase();
      });
}

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_DEADOPS_H
