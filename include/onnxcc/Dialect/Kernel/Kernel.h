//===- Kernel.h - The kernel dialect ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_KERNEL_KERNEL_H
#define ONNXCC_DIALECT_KERNEL_KERNEL_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "onnxcc/Dialect/Kernel/KernelDialect.h.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Kernel/KernelOps.h.inc"

#endif // ONNXCC_DIALECT_KERNEL_KERNEL_H
