//===- KernelSet.h - Functions that are kept once ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_KERNELSET_H
#define ONNXCC_DIALECT_KERNEL_KERNELSET_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace onnxcc {

/// The kernel functions of a module, each kept once.
class KernelSet {
public:
  explicit KernelSet(mlir::ModuleOp module) : module(module) {}

  /// Adds `function` to the module, unless an equal one is there to return.
  mlir::func::FuncOp intern(mlir::OwningOpRef<mlir::func::FuncOp> function,
                            llvm::StringRef kind);

private:
  mlir::ModuleOp module;
  llvm::DenseMap<llvm::hash_code, llvm::SmallVector<mlir::func::FuncOp, 1>>
      byHash;
  unsigned count = 0;
};

/// Empties each of `bodies`, which are isolated from above, that equals an
/// earlier one. Gives the index of the first that each equals.
llvm::SmallVector<size_t>
dropRepeatedBodies(mlir::MLIRContext *context,
                   llvm::ArrayRef<mlir::Region *> bodies);

} // namespace onnxcc

#endif // ONNXCC_DIALECT_KERNEL_KERNELSET_H
