//===- Summary.h - Describing a library of any target -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_TOOLS_ONNX_RUN_SUMMARY_H
#define ONNXCC_TOOLS_ONNX_RUN_SUMMARY_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace onnxcc::run {

/// What the compiler wrote about the library, archive or object at `path`, safe
/// to print.
std::optional<std::string> readSummary(llvm::StringRef path);

} // namespace onnxcc::run

#endif // ONNXCC_TOOLS_ONNX_RUN_SUMMARY_H
