//===- ONNX.h - The ONNX dialect ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_ONNX_H
#define ONNXCC_DIALECT_ONNX_ONNX_H

#include "onnxcc/Dialect/ONNX/Constraints.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "onnxcc/Dialect/ONNX/ONNXDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "onnxcc/Dialect/ONNX/ONNXTypes.h.inc"

namespace onnxcc::onnx {

/// Marks an op that has no use, and stays for what it requires of its operands.
constexpr llvm::StringLiteral checkedAttrName = "onnx.checked";
/// Marks a model that refuses unusual sizes, which its general program takes.
constexpr llvm::StringLiteral assumesAttrName = "onnx.assumes";
/// Marks that general program.
constexpr llvm::StringLiteral generalAttrName = "onnx.general";
/// Marks a scalar input for which a list of one element gives the same results.
constexpr llvm::StringLiteral takesListAttrName = "onnx.takes_list";

/// Lets the shape rules, which this dialect does not know, verify its ops.
struct ShapeVerifier : mlir::DialectInterface::Base<ShapeVerifier> {
  explicit ShapeVerifier(mlir::Dialect *dialect) : Base(dialect) {}
  virtual llvm::LogicalResult verify(mlir::Operation *op) const = 0;
};

llvm::LogicalResult verifyTypedOperator(mlir::Operation *op);

template <typename Op>
struct TypedOperator : mlir::OpTrait::TraitBase<Op, TypedOperator> {
  static llvm::LogicalResult verifyRegionTrait(mlir::Operation *op) {
    return verifyTypedOperator(op);
  }
};

template <typename Op>
struct DrawsRandomNumbers : mlir::OpTrait::TraitBase<Op, DrawsRandomNumbers> {};

} // namespace onnxcc::onnx

#define GET_OP_CLASSES
#include "onnxcc/Dialect/ONNX/ONNXOps.h.inc"

#endif // ONNXCC_DIALECT_ONNX_ONNX_H
