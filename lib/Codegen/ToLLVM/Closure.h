//===- Closure.h - What an outlined region takes along --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_CODEGEN_TOLLVM_CLOSURE_H
#define ONNXCC_LIB_CODEGEN_TOLLVM_CLOSURE_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace onnxcc::to_llvm {

/// A structure on the caller's stack, with a field for each of the op's results
/// and for each value that its regions need from around it.
class Closure {
public:
  Closure(mlir::Operation *op, const mlir::LLVMTypeConverter &converter);

  /// Makes and fills the structure, in front of the op.
  mlir::Value create(mlir::ImplicitLocOpBuilder &b) const;

  /// Makes the ops of `region` the body of `function`, whose first argument is
  /// the structure. What it yields goes to the fields from `firstResult` on.
  void moveInto(mlir::func::FuncOp function, mlir::Region &region,
                unsigned firstResult = 0) const;

  /// Gives the op's result number `index`.
  mlir::Value load(mlir::ImplicitLocOpBuilder &b, mlir::Value closure,
                   unsigned index) const;

private:
  void capture(mlir::Value value);
  void store(mlir::ImplicitLocOpBuilder &b, mlir::Value closure, unsigned index,
             mlir::Value value) const;
  mlir::Value getField(mlir::ImplicitLocOpBuilder &b, mlir::Value closure,
                       unsigned index) const;

  mlir::Operation *op;
  /// Ops to repeat in the function, definitions first.
  llvm::SetVector<mlir::Operation *> copied;
  llvm::SetVector<mlir::Value> fields;
  mlir::LLVM::LLVMStructType type;
};

} // namespace onnxcc::to_llvm

#endif // ONNXCC_LIB_CODEGEN_TOLLVM_CLOSURE_H
