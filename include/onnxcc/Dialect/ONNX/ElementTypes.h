//===- ElementTypes.h - ONNX's element types in MLIR ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Signed integers are signless, unsigned ones unsigned, and bool is i1.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_ELEMENTTYPES_H
#define ONNXCC_DIALECT_ONNX_ELEMENTTYPES_H

#include "mlir/IR/Types.h"

namespace onnxcc::onnx {

/// The type for a `TensorProto.DataType` code, or null if there is none.
mlir::Type getElementType(mlir::MLIRContext *context, int64_t code);

/// The `TensorProto.DataType` code of `type`, or 0 if there is none.
int32_t getElementTypeCode(mlir::Type type);

/// The standard's name for a `TensorProto.DataType` code, such as "float".
llvm::StringRef getElementTypeName(int64_t code);

/// Whether `type` is `float16` or `bfloat16`.
inline bool isHalf(mlir::Type type) { return type.isF16() || type.isBF16(); }

} // namespace onnxcc::onnx

#endif // ONNXCC_DIALECT_ONNX_ELEMENTTYPES_H
