//===- Destination.h - What kind of file to write, and where ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_DRIVER_DESTINATION_H
#define ONNXCC_LIB_DRIVER_DESTINATION_H

#include "onnxcc/Driver/Compile.h"

namespace onnxcc {

/// Adds to `options` what the output's extension implies, and refuses
/// one that contradicts them.
llvm::Error completeDestination(CompileOptions &options);

BinaryKind getBinaryKind(const CompileOptions &options);

} // namespace onnxcc

#endif // ONNXCC_LIB_DRIVER_DESTINATION_H
