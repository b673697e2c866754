//===- ONNX.h - The ONNX dialect ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_DIALECT_ONNX_ONNX_H
#define ONNXCC_DIALECT_ONNX_ONNX_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "onnxcc/Dialect/ONNX/ONNXDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "onnxcc/Dialect/ONNX/ONNXTypes.h.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/ONNX/ONNXOps.h.inc"

#endif // ONNXCC_DIALECT_ONNX_ONNX_H
