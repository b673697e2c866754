//===- Inputs.cpp - Inputs from files, or made up -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Inputs.h"

#include "onnxcc/Runtime/BitStream.h"

#include "Files.h"
#include "onnxcc/Support/Shapes.h"
#include "onnxcc/Support/Text.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <cstring>
#include <random>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::run;

static std::string listNames(ArrayRef<StringRef> names) {
  return names.empty() ? "none" : join(map_range(names, quote), ", ");
}

/// Gives each of `names` its value from the `NAME=VALUE` arguments of `flag`,
/// or an empty one. Both sides may contain '=', so the longest name wins.
static Expected<StringMap<StringRef>> assign(StringRef flag,
                                             ArrayRef<std::string> arguments,
                                             ArrayRef<StringRef> names) {
  StringMap<StringRef> values;
  for (StringRef name : names)
    values[name] = "";
  for (StringRef argument : arguments) {
    size_t split = argument.rfind('=');
    while (split != StringRef::npos &&
           !values.contains(argument.take_front(split)))
      split = argument.rfind('=', split);
    if (split == StringRef::npos || split + 1 == argument.size())
      return makeError("{0} is {1}, expected NAME=VALUE; the names are: {2}",
                       flag, quote(argument), listNames(names));
    StringRef name = argument.take_front(split);
    if (!values[name].empty())
      return makeError("{0} is given twice for {1}", flag, quote(name));
    values[name] = argument.drop_front(split + 1);
  }
  return values;
}

static ArrayRef<const onnxcc_value_info *>
getInputs(const onnxcc_library &library) {
  return {library.inputs, library.input_count};
}

static SmallVector<StringRef> getInputNames(const onnxcc_library &library) {
  SmallVector<StringRef> names;
  for (const onnxcc_value_info *info : getInputs(library))
    names.push_back(info->name);
  return names;
}

static SmallVector<StringRef> getDimNames(const onnxcc_library &library) {
  SmallVector<StringRef> names;
  StringSet<> seen = {""};
  for (const onnxcc_value_info *info : getInputs(library))
    for (int32_t axis = 0; axis < info->rank; ++axis)
      if (info->shape[axis] == ONNXCC_DYNAMIC &&
          seen.insert(info->dim_names[axis]).second)
        names.push_back(info->dim_names[axis]);
  return names;
}

Expected<std::vector<OwnedValue>>
onnxcc::run::readInputs(const onnxcc_library &library, StringRef folder,
                        ArrayRef<std::string> files) {
  SmallVector<StringRef> names = getInputNames(library);
  auto paths = assign("--input", files, names);
  if (!paths)
    return paths.takeError();
  if (!folder.empty())
    if (Error error = checkNoMoreData(folder, "input", names.size()))
      return error;

  std::vector<OwnedValue> tensors;
  for (StringRef name : names) {
    std::string path = paths->lookup(name).str();
    if (path.empty() && folder.empty())
      return makeError("no --input is given for {0}", quote(name));
    size_t position = tensors.size();
    int32_t kind = library.inputs[position]->kind;
    Expected<OwnedValue> tensor =
        !path.empty() ? readValue(path, kind, name)
                      : readValue(folder.ends_with(".npz")
                                      ? folder.str()
                                      : getDataPath(folder, "input", position),
                                  kind, name, position);
    if (!tensor)
      return makeError("input {0}: {1}", quote(name),
                       toString(tensor.takeError()));
    tensors.push_back(std::move(*tensor));
  }
  return tensors;
}

static Expected<Shape> parseStaticShape(StringRef text) {
  std::optional<ParsedShape> parsed = parseShape(text);
  if (!parsed || any_of(*parsed, [](ParsedExtent x) { return x.value < 0; }))
    return makeError("--shape has {0}, expected sizes such as 1x3x224x224",
                     quote(text));
  Shape shape;
  for (ParsedExtent extent : *parsed)
    shape.push_back(extent.value);
  return shape;
}

/// Floats are uniform in [-1, 1). Integers are 0 or 1, which suits indices and
/// masks alike.
static void fillRandomly(OwnedValue &tensor, std::mt19937 &random) {
  Numbers numbers(tensor.getValue());
  const fltSemantics *semantics = numbers.getSemantics();
  int width = numbers.getBitWidth();
  char *data = tensor.getBytes().data();
  for (int64_t i = 0; i < numbers.size(); ++i) {
    uint64_t bits = random() >> 8;
    float number = static_cast<float>(bits) * 0x1p-23F - 1;
    if (!semantics) {
      bits &= 1;
    } else if (width == 32) {
      bits = bit_cast<uint32_t>(number);
    } else {
      APFloat converted(
          APFloat::semanticsHasSignedRepr(*semantics) ? number : 2 + number);
      bool inexact = false;
      converted.convert(*semantics, APFloat::rmNearestTiesToEven, &inexact);
      bits = converted.bitcastToAPInt().getZExtValue();
    }
    if (width < 8)
      onnxccAppendBits(reinterpret_cast<uint8_t *>(data), i, width, bits);
    else
      std::memcpy(data + i * width / 8, &bits, width / 8);
  }
}

/// The size of each symbolic name that `dims` or `shapes` settles. A shape also
/// sets its names for the other inputs.
static Expected<StringMap<int64_t>> findSizes(const onnxcc_library &library,
                                              const StringMap<Shape> &shapes,
                                              ArrayRef<std::string> dims) {
  auto texts = assign("--dim", dims, getDimNames(library));
  if (!texts)
    return texts.takeError();
  StringMap<int64_t> sizes;
  for (const auto &[name, text] : *texts)
    if (!text.empty() &&
        (text.trim().getAsInteger(10, sizes[name]) || sizes[name] < 0))
      return makeError("--dim has {0} for {1}, expected a size", quote(text),
                       quote(name));
  for (const onnxcc_value_info *info : getInputs(library))
    for (auto [name, extent] :
         zip(ArrayRef(info->dim_names, info->rank), shapes.lookup(info->name)))
      if (*name)
        sizes.try_emplace(name, extent);
  return sizes;
}

Expected<std::vector<OwnedValue>>
onnxcc::run::makeRandomInputs(const onnxcc_library &library,
                              ArrayRef<std::string> shapes,
                              ArrayRef<std::string> dims) {
  auto texts = assign("--shape", shapes, getInputNames(library));
  if (!texts)
    return texts.takeError();
  StringMap<Shape> given;
  for (const auto &[name, text] : *texts)
    if (!text.empty())
      if (Error error = parseStaticShape(text).moveInto(given[name]))
        return error;
  auto sizes = findSizes(library, given, dims);
  if (!sizes)
    return sizes.takeError();

  std::mt19937 random;
  std::vector<OwnedValue> tensors;
  for (const onnxcc_value_info *info : getInputs(library)) {
    if (info->kind != ONNXCC_TENSOR || info->element_type == ONNXCC_STRING)
      return makeError("input {0} is not a numeric tensor, so it cannot be "
                       "random; give it with --input",
                       quote(info->name));
    auto [entry, isNew] = given.try_emplace(info->name);
    Shape &shape = entry->second;
    for (int32_t axis = 0; isNew && axis < info->rank; ++axis) {
      auto size = sizes->find(info->dim_names[axis]);
      int64_t chosen = size == sizes->end() ? 1 : size->second;
      shape.push_back(info->shape[axis] == ONNXCC_DYNAMIC ? chosen
                                                          : info->shape[axis]);
    }
    Expected<OwnedValue> tensor = OwnedValue::create(info->element_type, shape);
    if (!tensor)
      return makeError("input {0}: {1}", quote(info->name),
                       toString(tensor.takeError()));
    fillRandomly(*tensor, random);
    tensors.push_back(std::move(*tensor));
  }
  return tensors;
}
