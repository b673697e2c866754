//===- Text.h - Text from a model, made safe to show ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_TEXT_H
#define ONNXCC_SUPPORT_TEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace onnxcc {

/// `text` as it can be shown on a terminal. Quotes and backslashes get a
/// backslash, and each byte of invalid UTF-8 or of a character that does not
/// print becomes `\xNN`.
std::string escapeText(llvm::StringRef text);

/// The same for a message whose names may be quoted already: its quotes,
/// backslashes and line ends stay as they are.
std::string escapeMessage(llvm::StringRef text);

/// `escapeText(text)` between double quotes.
std::string quote(llvm::StringRef text);

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_TEXT_H
