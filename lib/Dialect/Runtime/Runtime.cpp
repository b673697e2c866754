//===- Runtime.cpp - The runtime dialect ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Runtime/Runtime.h"

using namespace mlir;
using namespace onnxcc::runtime;

#include "onnxcc/Dialect/Runtime/RuntimeDialect.cpp.inc"

#define GET_OP_CLASSES
#include "onnxcc/Dialect/Runtime/RuntimeOps.cpp.inc"

void RuntimeDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "onnxcc/Dialect/Runtime/RuntimeOps.cpp.inc"
      >();
}
