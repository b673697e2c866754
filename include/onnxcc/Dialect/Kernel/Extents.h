//===- Extents.h - The extents of tensors, from the ops that make them ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_EXTENTS_H
#define ONNXCC_DIALECT_KERNEL_EXTENTS_H

#include "onnxcc/Dialect/Kernel/Polynomial.h"

namespace onnxcc {

/// Gives an extent that no op states: of a block argument, for example.
using OpaqueExtentFn = llvm::function_ref<mlir::Value(mlir::Value, unsigned)>;

/// The extent of `tensor` along `axis`. Fails if `opaque` returns null.
std::optional<Poly> findExtent(mlir::Value tensor, unsigned axis,
                               OpaqueExtentFn opaque);

/// Emits the extent of `tensor` along `axis`: an attribute if it is static.
mlir::OpFoldResult createExtent(mlir::OpBuilder &b, mlir::Value tensor,
                                unsigned axis);

llvm::SmallVector<mlir::OpFoldResult> createExtents(mlir::OpBuilder &b,
                                                    mlir::Value tensor);

} // namespace onnxcc

#endif // ONNXCC_DIALECT_KERNEL_EXTENTS_H
