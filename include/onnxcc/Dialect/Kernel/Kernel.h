//===- Kernel.h - The kernel dialect ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_KERNEL_H
#define ONNXCC_DIALECT_KERNEL_KERNEL_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::linalg {
class GenericOp;
} // namespace mlir::linalg

#include "onnxcc/Dialect/Kernel/KernelDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "onnxcc/Dialect/Kernel/KernelAttributes.h.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Kernel/KernelOps.h.inc"

namespace onnxcc::kernel {

/// Lets the generators, which this dialect does not know, verify schedules.
struct ScheduleVerifier : mlir::DialectInterface::Base<ScheduleVerifier> {
  explicit ScheduleVerifier(mlir::Dialect *dialect) : Base(dialect) {}
  virtual llvm::LogicalResult verify(GroupOp group) const = 0;
};

/// Replaces a group or a chain by the ops of its body.
void unwrap(mlir::Operation *op);

} // namespace onnxcc::kernel

#endif // ONNXCC_DIALECT_KERNEL_KERNEL_H
