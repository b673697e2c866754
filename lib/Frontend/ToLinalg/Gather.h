//===- Gather.h - Indices that are data -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_TOLINALG_GATHER_H
#define ONNXCC_LIB_FRONTEND_TOLINALG_GATHER_H

#include "Lowering.h"

namespace onnxcc::to_linalg {

/// Whether the shape rule has checked `indices`, as it does if it knows them.
bool isChecked(Lowering &l, mlir::Value indices);

/// Checks that all `indices` are from `-size` to `size - 1`.
void checkIndices(Lowering &l, const Tensor &indices, Dim size);

/// Likewise, for tuples along the last axis that have one index for each size.
void checkTuples(Lowering &l, const Tensor &indices, llvm::ArrayRef<Dim> sizes);

/// The position that a checked index stands for. It is clamped, because a body
/// must be safe to run before the check.
Scalar resolveIndex(Lowering &l, Scalar index, Dim size);

} // namespace onnxcc::to_linalg

#endif // ONNXCC_LIB_FRONTEND_TOLINALG_GATHER_H
