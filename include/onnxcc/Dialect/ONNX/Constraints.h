//===- Constraints.h - Tests on the types of ONNX values --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_CONSTRAINTS_H
#define ONNXCC_DIALECT_ONNX_CONSTRAINTS_H

#include "mlir/IR/ValueRange.h"

namespace onnxcc::onnx {

/// `codes` has a bit for each `TensorProto.DataType` that is allowed.
bool isTensorOf(mlir::Type type, uint32_t codes);
bool isSequenceOf(mlir::Type type, uint32_t codes);
bool isMapOf(mlir::Type type, uint32_t codes);
bool isSequenceOfMaps(mlir::Type type);
/// Whether `type` is a tensor, a sequence, an optional or a map.
bool isValueType(mlir::Type type);
bool isTensorAttr(mlir::Attribute attr);

/// False for `!onnx.unknown` and for tensors without a rank.
bool isInferred(mlir::Type type);
/// Whether one value can have both types.
bool areCompatible(mlir::Type a, mlir::Type b);
/// Whether the values that are present differ only in their shapes.
bool haveOneType(llvm::ArrayRef<mlir::ValueRange> groups);

} // namespace onnxcc::onnx

#endif // ONNXCC_DIALECT_ONNX_CONSTRAINTS_H
