//===- Evaluate.h - The results of ops on constant tensors ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each `evaluate` function takes an op with one result of static shape, and
// returns null if that result is unknown or undefined.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_FOLD_EVALUATE_H
#define ONNXCC_LIB_TRANSFORMS_FOLD_EVALUATE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace onnxcc::fold {

/// The constant tensor that `value` is, or is a cast of, or null.
mlir::ElementsAttr getConstant(mlir::Value value);

/// The constant integer or float that `value` is, or null.
mlir::TypedAttr getScalar(mlir::Value value);

/// A splat of the element at `bytes`, which is in the format of a blob.
mlir::DenseElementsAttr createSplat(mlir::ShapedType type, const char *bytes);

/// Also returns null for a reduction that is too much work.
mlir::ElementsAttr evaluateGeneric(mlir::linalg::GenericOp op);

/// For a reshape or cast, whose result shares its source's data.
mlir::ElementsAttr evaluateReshape(mlir::Operation *op);

/// For `extract_slice`, `pad`, `concat` and `from_elements`.
mlir::ElementsAttr evaluateMovement(mlir::Operation *op);

mlir::TypedAttr evaluateExtract(mlir::tensor::ExtractOp op);

} // namespace onnxcc::fold

#endif // ONNXCC_LIB_TRANSFORMS_FOLD_EVALUATE_H
