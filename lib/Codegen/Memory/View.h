//===- View.h - Where a tensor's elements are -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_MEMORY_VIEW_H
#define ONNXCC_LIB_CODEGEN_MEMORY_VIEW_H

#include "onnxcc/Dialect/Kernel/Polynomial.h"

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace onnxcc {

/// `memref<?xT>`.
mlir::MemRefType getFlatType(mlir::Type element);

/// The flat memref of `element` that starts `byteOffset` into `bytes`.
mlir::Value createFlatView(mlir::OpBuilder &b, mlir::Location loc,
                           mlir::Value bytes, const Poly &byteOffset,
                           mlir::Type element);

/// A strided part of untyped storage. Offsets and strides count elements.
struct View {
  mlir::Value bytes;
  mlir::Type element;
  Poly offset;
  Polys extents;
  Polys strides;

  static View getRowMajor(mlir::Value bytes, mlir::Type element,
                          llvm::ArrayRef<Poly> extents);

  bool isRowMajor() const;

  /// Whether both put each element in the same place, given equal extents.
  bool coincidesWith(const View &other) const;

  /// The `count` positions from `start` along one axis.
  View slice(unsigned axis, const Poly &start, const Poly &count) const;

  /// Merges each group of axes, if their strides allow it.
  std::optional<View>
  collapse(llvm::ArrayRef<mlir::ReassociationIndices> groups) const;

  /// Splits each axis into its group of `newExtents`.
  View expand(llvm::ArrayRef<mlir::ReassociationIndices> groups,
              llvm::ArrayRef<Poly> newExtents) const;
};

} // namespace onnxcc

#endif // ONNXCC_LIB_CODEGEN_MEMORY_VIEW_H
