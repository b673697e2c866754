//===- Outlined.h - The tensors of an outlined kernel -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_OUTLINED_H
#define ONNXCC_DIALECT_KERNEL_OUTLINED_H

#include "onnxcc/Dialect/Kernel/Polynomial.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace onnxcc {

/// The buffer that a tensor of a kernel is read from or stored to, if any.
mlir::Value findMemRef(mlir::Value tensor);

/// Extents in terms of the kernel's arguments.
Polys readExtents(mlir::Value tensor);
Polys readLoopExtents(mlir::linalg::GenericOp op);

} // namespace onnxcc

#endif // ONNXCC_DIALECT_KERNEL_OUTLINED_H
