//===- Text.cpp - Text from a model, made safe to show --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

/// The length of the printable character that starts `text`, or 0.
static size_t getPrintableLength(StringRef text) {
  if (isASCII(text.front()))
    return isPrint(text.front());
  const UTF8 *next = text.bytes_begin();
  UTF32 code = 0;
  if (convertUTF8Sequence(&next, text.bytes_end(), &code, strictConversion) !=
          conversionOK ||
      !sys::unicode::isPrintable(static_cast<int>(code)))
    return 0;
  return next - text.bytes_begin();
}

std::string onnxcc::escapeText(StringRef text) {
  std::string escaped(text.take_while(
      [](char c) { return isPrint(c) && c != '"' && c != '\\'; }));
  text = text.drop_front(escaped.size());
  while (!text.empty()) {
    size_t length = getPrintableLength(text);
    if (text.front() == '"' || text.front() == '\\')
      escaped += '\\';
    if (length)
      escaped += text.take_front(length);
    else
      escaped += "\\x" + toHex(text.take_front(), /*LowerCase=*/true);
    text = text.drop_front(std::max<size_t>(length, 1));
  }
  return escaped;
}

std::string onnxcc::escapeMessage(StringRef text) {
  std::string escaped;
  while (!text.empty()) {
    StringRef run = text.substr(0, text.find_first_of("\"\\\n"));
    escaped += escapeText(run) + text.substr(run.size(), 1).str();
    text = text.substr(run.size() + 1);
  }
  return escaped;
}

std::string onnxcc::quote(StringRef text) {
  return '"' + escapeText(text) + '"';
}
