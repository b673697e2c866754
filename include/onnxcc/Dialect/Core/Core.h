//===- Core.h - The core dialect ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_CORE_CORE_H
#define ONNXCC_DIALECT_CORE_CORE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "onnxcc/Dialect/Core/CoreDialect.h.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Core/CoreOps.h.inc"

#endif // ONNXCC_DIALECT_CORE_CORE_H
