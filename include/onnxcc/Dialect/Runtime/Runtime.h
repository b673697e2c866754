//===- Runtime.h - The runtime dialect --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_RUNTIME_RUNTIME_H
#define ONNXCC_DIALECT_RUNTIME_RUNTIME_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "onnxcc/Dialect/Runtime/RuntimeDialect.h.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Runtime/RuntimeOps.h.inc"

#endif // ONNXCC_DIALECT_RUNTIME_RUNTIME_H
