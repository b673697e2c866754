//===- Npy.cpp - NumPy's format for one array -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A magic string, a version and a length precede a Python dictionary such as
// `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`, and the data
// follows it.
//
//===----------------------------------------------------------------------===//

#include "Files.h"

#include "onnxcc/Support/Shapes.h"
#include "onnxcc/Support/Text.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Endian.h"

#include <cstring>

using namespace llvm;
using namespace onnxcc::run;

/// Splits the dictionary off `bytes`, and leaves the data.
static Expected<StringRef> consumeHeader(StringRef &bytes) {
  if (!bytes.consume_front("\x93NUMPY") || bytes.size() < 6)
    return makeError("this is not a NumPy array");
  int version = static_cast<uint8_t>(bytes[0]);
  if (version < 1 || version > 3)
    return makeError("the format's version is {0}, expected 1 to 3", version);
  size_t length = version == 1 ? support::endian::read16le(bytes.data() + 2)
                               : support::endian::read32le(bytes.data() + 2);
  bytes = bytes.drop_front(version == 1 ? 4 : 6);
  if (length > bytes.size())
    return makeError("the header is cut short");
  StringRef header = bytes.take_front(length);
  bytes = bytes.drop_front(length);
  return header;
}

/// The text from the value of `key` on.
static StringRef findValue(StringRef header, StringRef key) {
  return header.split(("'" + key + "':").str()).second.ltrim();
}

static Expected<int32_t> parseType(StringRef text) {
  if (text == "|O")
    return makeError(
        "the array holds pickled objects; save strings with `astype(str)`");
  int32_t type = StringSwitch<int32_t>(text.ltrim("<|="))
                     .Case("b1", ONNXCC_BOOL)
                     .Case("i1", ONNXCC_INT8)
                     .Case("i2", ONNXCC_INT16)
                     .Case("i4", ONNXCC_INT32)
                     .Case("i8", ONNXCC_INT64)
                     .Case("u1", ONNXCC_UINT8)
                     .Case("u2", ONNXCC_UINT16)
                     .Case("u4", ONNXCC_UINT32)
                     .Case("u8", ONNXCC_UINT64)
                     .Case("f2", ONNXCC_FLOAT16)
                     .Case("f4", ONNXCC_FLOAT)
                     .Case("f8", ONNXCC_DOUBLE)
                     .Case("c8", ONNXCC_COMPLEX64)
                     .Case("c16", ONNXCC_COMPLEX128)
                     .Default(0);
  if (!type)
    return makeError(
        "the dtype is {0}, expected a little-endian number, bool or string",
        onnxcc::quote(text));
  return type;
}

static Expected<Shape> parseHeaderShape(StringRef header) {
  StringRef text = findValue(header, "shape");
  if (text.consume_front("(")) {
    Shape shape;
    for (int64_t extent = 0; !text.consumeInteger(10, extent);
         text = text.ltrim(", "))
      shape.push_back(extent);
    if (text.starts_with(")"))
      return shape;
  }
  return makeError("the header has no valid shape");
}

/// Copies elements of `width` bytes from column-major to row-major order.
static void transpose(StringRef source, char *target, ArrayRef<int64_t> shape,
                      size_t width) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  for (size_t i = 0; i < source.size() / width; ++i) {
    size_t offset = 0;
    for (size_t axis = 0, rest = i; rest; rest /= shape[axis++])
      offset += rest % shape[axis] * strides[axis];
    std::memcpy(target + offset * width, source.data() + i * width, width);
  }
}

/// Each string takes `length` bytes or, if `isWide`, code points. Zeros fill
/// it.
static Expected<OwnedValue> parseStrings(StringRef bytes,
                                         ArrayRef<int64_t> shape, size_t length,
                                         bool isWide, bool isColumnMajor) {
  size_t width = length * (isWide ? 4 : 1);
  Expected<size_t> count = getByteSize(ONNXCC_UINT8, shape);
  if (!count)
    return count.takeError();
  if (width == 0 || bytes.size() != SaturatingMultiply(*count, width))
    return makeError(
        "the data has {0} bytes, expected {1} strings of {2} bytes",
        bytes.size(), *count, width);
  std::string rows(bytes);
  if (isColumnMajor)
    transpose(bytes, rows.data(), shape, width);
  std::vector<std::string> strings(*count);
  for (auto [index, text] : enumerate(strings)) {
    StringRef item = StringRef(rows).substr(index * width, width);
    for (size_t i = 0; isWide && i < length; ++i) {
      char encoded[UNI_MAX_UTF8_BYTES_PER_CODE_POINT], *end = encoded;
      if (!ConvertCodePointToUTF8(
              support::endian::read32le(item.data() + 4 * i), end))
        return makeError("string {0} is not valid Unicode", index);
      text.append(encoded, end);
    }
    text = (isWide ? StringRef(text) : item).rtrim('\0').str();
  }
  return OwnedValue::createStrings(shape, std::move(strings));
}

Expected<OwnedValue> onnxcc::run::parseNpy(StringRef bytes) {
  Expected<StringRef> header = consumeHeader(bytes);
  if (!header)
    return header.takeError();
  StringRef dtype = findValue(*header, "descr");
  if (!dtype.consume_front("'"))
    return makeError("the header names no simple element type");
  dtype = dtype.split('\'').first;
  Expected<Shape> shape = parseHeaderShape(*header);
  if (!shape)
    return shape.takeError();
  if (shape->size() > maxRank)
    return makeError("the rank is {0}, expected at most {1}", shape->size(),
                     maxRank);
  StringRef order = findValue(*header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False"))
    return makeError("the header has no valid fortran_order");

  if (uint32_t length = 0;
      (dtype.starts_with("<U") || dtype.starts_with("|S")) &&
      !dtype.drop_front(2).getAsInteger(10, length))
    return parseStrings(bytes, *shape, length, dtype[1] == 'U',
                        order.starts_with("True"));
  Expected<int32_t> type = parseType(dtype);
  if (!type)
    return type.takeError();
  Expected<size_t> size = getByteSize(*type, *shape);
  if (!size)
    return size.takeError();
  if (bytes.size() != *size)
    return makeError("the data has {0} bytes, expected {1} for {2}{3}",
                     bytes.size(), *size, onnxcc_element_name(*type),
                     formatShape(*shape));
  Expected<OwnedValue> tensor = OwnedValue::create(*type, *shape);
  if (!tensor)
    return tensor;
  char *target = tensor->getBytes().data();
  if (order.starts_with("True"))
    transpose(bytes, target, *shape, onnxcc_element_bits(*type) / 8);
  else
    std::memcpy(target, bytes.data(), bytes.size());
  return tensor;
}
