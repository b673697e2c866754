//===- Module.h - What a module says of itself ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_MODULE_MODULE_H
#define ONNXCC_DIALECT_MODULE_MODULE_H

#include "mlir/IR/Dialect.h"

namespace onnxcc {

/// Has no ops. It verifies the attributes whose names start with `onnxcc.`.
class ModuleDialect : public mlir::Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ModuleDialect)

  explicit ModuleDialect(mlir::MLIRContext *context);
  static constexpr llvm::StringLiteral getDialectNamespace() {
    return "onnxcc";
  }
  llvm::LogicalResult
  verifyOperationAttribute(mlir::Operation *op,
                           mlir::NamedAttribute attr) override;
};

} // namespace onnxcc

#endif // ONNXCC_DIALECT_MODULE_MODULE_H
