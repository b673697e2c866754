//===- Kernel.h - The tensors of an outlined kernel -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_ANALYSIS_KERNEL_H
#define ONNXCC_ANALYSIS_KERNEL_H

#include "onnxcc/Analysis/Polynomial.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc {

/// The buffer that a tensor of a kernel is read from or stored to, if any.
mlir::Value findMemRef(mlir::Value tensor);

/// Extents in terms of the kernel's arguments.
Polys readExtents(mlir::Value tensor);
Polys readLoopExtents(mlir::linalg::GenericOp op);

} // namespace onnxcc

#endif // ONNXCC_ANALYSIS_KERNEL_H
