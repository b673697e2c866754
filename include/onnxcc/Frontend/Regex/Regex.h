//===- Regex.h - Compiles regular expressions for the runtime ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_REGEX_REGEX_H
#define ONNXCC_FRONTEND_REGEX_REGEX_H

#include "onnxcc/Runtime/ABI.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace onnxcc {

using RegexProgram = std::vector<OnnxccRegexStep>;

/// Takes RE2's syntax, but for `\C` and the Unicode classes of `\p`.
llvm::Expected<RegexProgram> compileRegex(llvm::StringRef pattern);

} // namespace onnxcc

#endif // ONNXCC_FRONTEND_REGEX_REGEX_H
