//===- Compiler.h - Running onnx-translate ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_HOST_COMPILER_H
#define ONNXCC_HOST_COMPILER_H

#include "onnxcc/Host/Failure.h"
#include "onnxcc/Host/Files.h"

#include "llvm/ADT/ArrayRef.h"

namespace onnxcc::host {

/// The `onnx-translate` in `bin` of the package that holds this code, which it
/// notes in the cache. A copy of this code elsewhere takes the one that was
/// last noted, or else the one on the `PATH`.
Path findCompiler();

/// The options in the variable `ONNXCC_FLAGS`.
std::vector<std::string> getOutsideFlags();

/// Compiles in a process of its own, so that its LLVM and protobuf never meet
/// the program's. Messages call the model `name`. The process ends with this
/// one.
void compile(const Path &model, llvm::StringRef name, const Path &output,
             llvm::ArrayRef<std::string> flags, const Poll &poll,
             bool showsProgress);

} // namespace onnxcc::host

#endif // ONNXCC_HOST_COMPILER_H
