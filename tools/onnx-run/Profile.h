//===- Profile.h - Time by kernel -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_PROFILE_H
#define ONNXCC_TOOLS_ONNX_RUN_PROFILE_H

#include "Library.h"

namespace onnxcc::run {

/// Makes `warmUp` calls and then `calls` more, and prints each kernel's median
/// time. Unless `tracePath` is empty, writes the calls there as trace events.
llvm::Error profile(Session &session, llvm::ArrayRef<onnxcc_value> inputs,
                    unsigned warmUp, unsigned calls, llvm::StringRef tracePath,
                    llvm::raw_ostream &out);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_PROFILE_H
