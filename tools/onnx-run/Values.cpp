//===- Values.cpp - Tensors in memory -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Values.h"

#include "onnxcc/Runtime/BitStream.h"
#include "onnxcc/Support/Text.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <cmath>
#include <cstring>

using namespace llvm;
using namespace onnxcc::run;

Error onnxcc::run::inFile(StringRef path, Error error) {
  return makeError("{0}: {1}", escapeText(path), toString(std::move(error)));
}

Expected<size_t> onnxcc::run::getByteSize(int32_t type,
                                          ArrayRef<int64_t> shape) {
  int64_t bits = onnxcc_element_bits(type);
  if (!bits || type == ONNXCC_STRING)
    return makeError("the element type is {0} ({1}), expected a numeric one",
                     onnxcc_element_name(type), type);
  for (int64_t extent : shape) {
    if (extent < 0)
      return makeError("shape {0} has a negative extent", formatShape(shape));
    if (MulOverflow(bits, std::max<int64_t>(extent, 1), bits))
      return makeError("shape {0} is too large", formatShape(shape));
  }
  return is_contained(shape, 0) ? 0 : divideCeil(bits, 8);
}

Expected<OwnedValue> OwnedValue::create(int32_t type, ArrayRef<int64_t> shape) {
  Expected<size_t> size = getByteSize(type, shape);
  if (!size)
    return size.takeError();
  OwnedValue tensor;
  tensor.shape = shape;
  tensor.data =
      WritableMemoryBuffer::getNewUninitMemBuffer(*size, "", Align(64));
  if (!tensor.data)
    return makeError("cannot allocate {0} bytes for shape {1}", *size,
                     formatShape(shape));
  std::memset(tensor.data->getBufferStart(), 0, *size);
  tensor.value =
      onnxcc_tensor(type, static_cast<int64_t>(shape.size()),
                    tensor.shape.data(), tensor.data->getBufferStart());
  return tensor;
}

Expected<OwnedValue>
OwnedValue::createStrings(ArrayRef<int64_t> shape,
                          std::vector<std::string> strings) {
  Expected<size_t> count = getByteSize(ONNXCC_UINT8, shape);
  if (!count)
    return count.takeError();
  if (*count != strings.size())
    return makeError("the data has {0} strings, expected {1} for shape {2}",
                     strings.size(), *count, formatShape(shape));
  OwnedValue tensor;
  tensor.shape = shape;
  tensor.strings = std::move(strings);
  for (const std::string &text : tensor.strings)
    tensor.stringViews.push_back({text.data(), text.size()});
  tensor.value =
      onnxcc_tensor(ONNXCC_STRING, static_cast<int64_t>(shape.size()),
                    tensor.shape.data(), tensor.stringViews.data());
  return tensor;
}

OwnedValue OwnedValue::createList(int32_t kind, std::vector<OwnedValue> items) {
  OwnedValue list;
  list.items = std::move(items);
  for (const OwnedValue &item : list.items)
    list.itemViews.push_back(item.getValue());
  list.value.kind = kind;
  list.value.data = list.itemViews.data();
  list.value.count = kind == ONNXCC_MAP
                         ? list.itemViews[0].shape[0]
                         : static_cast<int64_t>(list.items.size());
  return list;
}

std::vector<StringRef> onnxcc::run::getStrings(const onnxcc_value &tensor) {
  std::vector<StringRef> strings;
  for (onnxcc_string text :
       ArrayRef(static_cast<const onnxcc_string *>(tensor.data),
                Numbers(tensor).size()))
    strings.emplace_back(text.data, text.length);
  return strings;
}

StringRef onnxcc::run::getKindName(int32_t kind) {
  if (kind == ONNXCC_SEQUENCE)
    return "seq";
  return kind == ONNXCC_OPTIONAL ? "optional" : "map";
}

static const fltSemantics *findSemantics(int32_t type) {
  switch (type) {
  case ONNXCC_FLOAT:
  case ONNXCC_COMPLEX64:
    return &APFloat::IEEEsingle();
  case ONNXCC_DOUBLE:
  case ONNXCC_COMPLEX128:
    return &APFloat::IEEEdouble();
  case ONNXCC_FLOAT16:
    return &APFloat::IEEEhalf();
  case ONNXCC_BFLOAT16:
    return &APFloat::BFloat();
  case ONNXCC_FLOAT8E4M3FN:
    return &APFloat::Float8E4M3FN();
  case ONNXCC_FLOAT8E4M3FNUZ:
    return &APFloat::Float8E4M3FNUZ();
  case ONNXCC_FLOAT8E5M2:
    return &APFloat::Float8E5M2();
  case ONNXCC_FLOAT8E5M2FNUZ:
    return &APFloat::Float8E5M2FNUZ();
  case ONNXCC_FLOAT8E8M0:
    return &APFloat::Float8E8M0FNU();
  case ONNXCC_FLOAT4E2M1:
    return &APFloat::Float4E2M1FN();
  case ONNXCC_FLOAT6E2M3:
    return &APFloat::Float6E2M3FN();
  case ONNXCC_FLOAT6E3M2:
    return &APFloat::Float6E3M2FN();
  default:
    return nullptr;
  }
}

Numbers::Numbers(const onnxcc_value &tensor)
    : data(static_cast<const uint8_t *>(tensor.data)),
      semantics(findSemantics(tensor.element_type)),
      width(onnxcc_element_bits(tensor.element_type)),
      complex(tensor.element_type == ONNXCC_COMPLEX64 ||
              tensor.element_type == ONNXCC_COMPLEX128),
      isSigned(is_contained({ONNXCC_INT2, ONNXCC_INT4, ONNXCC_INT8,
                             ONNXCC_INT16, ONNXCC_INT32, ONNXCC_INT64},
                            tensor.element_type)) {
  for (int64_t extent : getShape(tensor))
    count *= extent;
  if (complex) {
    count *= 2;
    width /= 2;
  }
}

uint64_t Numbers::getBits(int64_t index) const {
  int64_t position = index * width;
  if (width < 8)
    return onnxccReadBits(data, index, width);
  uint64_t bits = 0;
  std::memcpy(&bits, data + position / 8, width / 8);
  return bits;
}

long double Numbers::get(int64_t index) const {
  uint64_t bits = getBits(index);
  if (isSigned)
    return SignExtend64(bits, width);
  if (!semantics)
    return bits;
  if (width == 32)
    return bit_cast<float>(static_cast<uint32_t>(bits));
  return APFloat(*semantics, APInt(width, bits)).convertToDouble();
}

std::string Numbers::format(int64_t index, int digits) const {
  return formatv("{0}",
                 llvm::format("%.*Lg", semantics ? digits : 20, get(index)));
}

std::string onnxcc::run::formatShape(ArrayRef<int64_t> shape) {
  return formatv("[{0}]", make_range(shape.begin(), shape.end()));
}

std::string onnxcc::run::formatType(const onnxcc_value &tensor) {
  if (tensor.kind != ONNXCC_TENSOR)
    return formatv("{0} of {1}", getKindName(tensor.kind), tensor.count);
  return onnxcc_element_name(tensor.element_type) +
         formatShape(getShape(tensor));
}

template <typename T, typename Format>
static std::string listFirst(ArrayRef<T> items, size_t shown, Format format) {
  return "{" + join(map_range(items.take_front(shown), format), ", ") +
         (items.size() > shown ? ", ...}" : "}");
}

std::string onnxcc::run::summarize(const onnxcc_value &tensor) {
  constexpr int64_t shown = 12, itemsShown = 3;
  if (tensor.kind != ONNXCC_TENSOR)
    return listFirst(getItems(tensor), itemsShown, summarize);
  if (tensor.element_type == ONNXCC_STRING)
    return listFirst<StringRef>(getStrings(tensor), shown, quote);
  constexpr int digits = 6;
  Numbers numbers(tensor);
  std::string text;
  for (int64_t i = 0; i < std::min(numbers.size(), shown); ++i)
    text += (i ? ", " : "") + numbers.format(i, digits);
  if (numbers.size() <= shown)
    return "{" + text + "}";

  // A NaN is what the reader most needs to hear of, so it wins both ends.
  int64_t least = 0, greatest = 0;
  for (int64_t i = 0; i < numbers.size(); ++i) {
    long double number = numbers.get(i);
    if (std::isnan(number) || number < numbers.get(least))
      least = i;
    if (std::isnan(number) || number > numbers.get(greatest))
      greatest = i;
  }
  return formatv("{{{0}, ...} from {1} to {2}", text,
                 numbers.format(least, digits),
                 numbers.format(greatest, digits));
}
