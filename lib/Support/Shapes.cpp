//===- Shapes.cpp - Limits on shapes, and their text ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/Shapes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace onnxcc;

bool onnxcc::isWithinLimits(ArrayRef<int64_t> shape) {
  // An empty tensor's other extents count too: strides are made from them.
  uint64_t elements = 1;
  for (int64_t extent : shape)
    if (extent > 0)
      elements = SaturatingMultiply<uint64_t>(elements, extent);
  return shape.size() <= maxRank && elements <= maxExtent;
}

static bool isSymbol(StringRef text) {
  return !text.empty() && (isAlpha(text.front()) || text.front() == '_') &&
         all_of(text, [](char c) { return isAlnum(c) || c == '_'; });
}

std::optional<ParsedExtent> onnxcc::parseExtent(StringRef text,
                                                ArrayRef<StringRef> symbols) {
  text = text.trim();
  if (text == "?" || text == "-1" || text == "None")
    return ParsedExtent();
  if (int64_t value = 0; !text.getAsInteger(10, value) && value >= 0)
    return ParsedExtent{value, {}};
  if (is_contained(symbols, text) || isSymbol(text))
    return ParsedExtent{ParsedExtent().value, text};
  return std::nullopt;
}

static bool consumeTimes(StringRef &text) {
  return text.consume_front_insensitive("x") || text.consume_front("\u00d7");
}

/// The length of the first extent in `text`, where `x` separates extents. An
/// `x` inside one of the model's symbols, or before a `_`, is a letter.
static size_t getExtentLength(StringRef text, ArrayRef<StringRef> symbols) {
  auto endsAt = [&](size_t length) {
    StringRef rest = text.drop_front(length).ltrim();
    return rest.empty() || (consumeTimes(rest) && !rest.starts_with('_'));
  };
  size_t length = 1;
  for (StringRef symbol : symbols)
    if (text.starts_with(symbol) && endsAt(symbol.size()))
      length = std::max(length, symbol.size());
  while (!endsAt(length))
    ++length;
  return length;
}

std::optional<ParsedShape> onnxcc::parseShape(StringRef text,
                                              ArrayRef<StringRef> symbols) {
  text = text.trim();
  if ((text.starts_with('[') && text.ends_with(']')) ||
      (text.starts_with('(') && text.ends_with(')')))
    text = text.drop_front().drop_back().trim();
  else if (text.empty())
    return std::nullopt;

  SmallVector<StringRef> parts;
  if (text.contains(',')) {
    text.consume_back(","); // As in Python's `(3,)`.
    text.split(parts, ',');
  } else {
    while (!text.empty()) {
      parts.push_back(text.take_front(getExtentLength(text, symbols)));
      text = text.drop_front(parts.back().size()).ltrim();
      if (consumeTimes(text) && text.empty())
        return std::nullopt;
      text = text.ltrim();
    }
  }

  ParsedShape shape;
  for (StringRef part : parts) {
    std::optional<ParsedExtent> extent = parseExtent(part, symbols);
    if (!extent)
      return std::nullopt;
    shape.push_back(*extent);
  }
  return shape;
}
