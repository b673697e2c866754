//===- Registration.h - Registration of the typed ops -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_DIALECT_ONNX_REGISTRATION_H
#define ONNXCC_LIB_DIALECT_ONNX_REGISTRATION_H

#include "mlir/IR/Dialect.h"

namespace onnxcc::onnx {

template <typename... Ops> void registerOps(mlir::Dialect &dialect) {
  (mlir::RegisteredOperationName::insert<Ops>(dialect), ...);
}

#define ONNXCC_OP_FAMILY(Name) void register##Name##Ops(mlir::Dialect &dialect);
#include "onnxcc/Dialect/ONNX/Ops/Families.def"

} // namespace onnxcc::onnx

#endif // ONNXCC_LIB_DIALECT_ONNX_REGISTRATION_H
