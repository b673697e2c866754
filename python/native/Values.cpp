//===- Values.cpp - Python objects as the C API's values ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Values.h"

#include <algorithm>
#include <cstring>
#include <string_view>

using namespace onnxcc::python;
using onnxcc::host::countBytes;
using onnxcc::host::getShape;

using Code = nb::dlpack::dtype_code;
static constexpr std::pair<Code, int32_t> codes[] = {
    {Code::Float, ONNXCC_FLOAT},       {Code::Int, ONNXCC_INT64},
    {Code::Int, ONNXCC_INT32},         {Code::Int, ONNXCC_INT16},
    {Code::Int, ONNXCC_INT8},          {Code::UInt, ONNXCC_UINT64},
    {Code::UInt, ONNXCC_UINT32},       {Code::UInt, ONNXCC_UINT16},
    {Code::UInt, ONNXCC_UINT8},        {Code::Bool, ONNXCC_BOOL},
    {Code::Float, ONNXCC_FLOAT16},     {Code::Float, ONNXCC_DOUBLE},
    {Code::Bfloat, ONNXCC_BFLOAT16},   {Code::Complex, ONNXCC_COMPLEX64},
    {Code::Complex, ONNXCC_COMPLEX128}};

/// Zero if the standard has no such type.
static int32_t getElementType(nb::dlpack::dtype type) {
  for (auto [code, element] : codes)
    if (type.code == static_cast<uint8_t>(code) && type.lanes == 1 &&
        type.bits == onnxcc_element_bits(element))
      return element;
  return 0;
}

bool Inputs::readArray(nb::handle object, onnxcc_value &value) {
  Array array;
  if (!nb::try_cast(object, array, /*convert=*/false) || !array.is_valid() ||
      !getElementType(array.dtype()))
    return false;
  value = onnxcc_tensor(getElementType(array.dtype()), array.ndim(),
                        array.shape_ptr(), array.data());
  arrays.push_back(std::move(array));
  return true;
}

onnxcc_string Inputs::readString(nb::handle object) {
  if (!object)
    throw nb::python_error();
  Py_ssize_t size = 0;
  if (const char *text = PyUnicode_AsUTF8AndSize(object.ptr(), &size))
    return {text, static_cast<size_t>(size)};
  PyErr_Clear();
  if (!nb::isinstance<nb::bytes>(object))
    object = encoded.emplace_back(
        nb::str(object).attr("encode")("utf-8", "surrogateescape"));
  auto bytes = nb::borrow<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

onnxcc_value Inputs::read(nb::handle object) {
  onnxcc_value value = {};
  if (!nb::isinstance<nb::tuple>(object)) {
    if (!readArray(object, value))
      throw nb::type_error("an input's elements are of no type that ONNX has");
    return value;
  }
  value.kind = nb::cast<int32_t>(object[0]);
  nb::object data = object[3];
  if (value.kind != ONNXCC_TENSOR) {
    std::vector<onnxcc_value> &items = lists.emplace_back();
    for (nb::handle item : data)
      items.push_back(read(item));
    value.data = items.data();
    value.count = nb::cast<int64_t>(object[2][0]);
    return value;
  }

  std::vector<int64_t> &shape = shapes.emplace_back();
  for (nb::handle extent : object[2])
    shape.push_back(nb::cast<int64_t>(extent));
  auto type = nb::cast<int32_t>(object[1]);
  if (type != ONNXCC_STRING)
    return onnxcc_tensor(type, shape.size(), shape.data(), read(data).data);
  std::vector<onnxcc_string> &texts = strings.emplace_back();
  texts.resize(nb::len(data));
  for (size_t i = 0; i < texts.size(); ++i)
    texts[i] =
        readString(PyList_GetItem(data.ptr(), static_cast<Py_ssize_t>(i)));
  return onnxcc_tensor(type, shape.size(), shape.data(), texts.data());
}

Inputs::Inputs(const onnxcc_library &library, const nb::list &objects,
               nb::handle encode)
    : values(objects.size()) {
  for (size_t i = 0; i < values.size(); ++i)
    if (nb::object object = objects[i];
        i >= library.input_count || library.inputs[i]->kind != ONNXCC_TENSOR ||
        !readArray(object, values[i]))
      values[i] = read(
          encoded.emplace_back(enterPython([&] { return encode(i, object); })));
}

Memory::Memory(nb::handle array) {
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_WRITABLE))
    throw nb::python_error();
}

nb::tuple onnxcc::python::toTuple(const int64_t *shape, int64_t rank) {
  nb::list extents;
  for (int64_t axis = 0; axis < rank; ++axis)
    extents.append(shape[axis]);
  return nb::tuple(extents);
}

bool Converter::isPlain(int32_t elementType) const {
  return static_cast<size_t>(elementType) < dtypes.size() &&
         !dtypes[elementType].is_none();
}

nb::object Converter::adopt(const onnxcc_value &value,
                            onnxcc::host::Block block) const {
  if (!block || !isPlain(value.element_type))
    return copy(value);
  using Block = onnxcc::host::Block;
  nb::capsule owner(new Block(std::move(block)), [](void *held) noexcept {
    delete static_cast<Block *>(held);
  });
  nb::dlpack::dtype type;
  type.lanes = 1;
  type.bits = onnxcc_element_bits(value.element_type);
  for (auto [code, element] : codes)
    if (element == value.element_type)
      type.code = static_cast<uint8_t>(code);
  std::vector<size_t> shape(value.shape, value.shape + value.rank);
  return nb::cast(nb::ndarray<nb::numpy>(const_cast<void *>(value.data),
                                         shape.size(), shape.data(), owner,
                                         nullptr, type));
}

static nb::object decode(onnxcc_string text) {
  PyObject *object = PyUnicode_DecodeUTF8(
      text.data, static_cast<Py_ssize_t>(text.length), "surrogateescape");
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

/// Whether `value` is what ZipMap gives.
static bool isMapOfScores(const onnxcc_value &value) {
  const auto *parts = static_cast<const onnxcc_value *>(value.data);
  return value.kind == ONNXCC_MAP && parts[1].element_type == ONNXCC_FLOAT &&
         (parts[0].element_type == ONNXCC_STRING ||
          parts[0].element_type == ONNXCC_INT64);
}

namespace {
/// Makes dictionaries. Those that have the same keys share their objects.
class ScoreMaps {
public:
  nb::dict convert(const onnxcc_value &map);

private:
  std::string_view stored;
  std::vector<nb::object> keys;
};
} // namespace

nb::dict ScoreMaps::convert(const onnxcc_value &map) {
  const auto *parts = static_cast<const onnxcc_value *>(map.data);
  std::string_view bytes(static_cast<const char *>(parts[0].data),
                         countBytes(parts[0].element_type, map.count));
  if (bytes != stored) {
    stored = bytes;
    keys.clear();
    for (int64_t i = 0; i < map.count; ++i)
      keys.push_back(
          parts[0].element_type == ONNXCC_STRING
              ? decode(static_cast<const onnxcc_string *>(parts[0].data)[i])
              : nb::int_(static_cast<const int64_t *>(parts[0].data)[i]));
  }
  nb::dict result;
  for (int64_t i = 0; i < map.count; ++i)
    result[keys[i]] = static_cast<const float *>(parts[1].data)[i];
  return result;
}

nb::object Converter::copy(const onnxcc_value &value) const {
  int32_t type = value.element_type;
  nb::list items;
  if (value.kind != ONNXCC_TENSOR) {
    const auto *members = static_cast<const onnxcc_value *>(value.data);
    if (value.kind == ONNXCC_SEQUENCE &&
        std::all_of(members, members + value.count, isMapOfScores)) {
      ScoreMaps maps;
      for (int64_t i = 0; i < value.count; ++i)
        items.append(maps.convert(members[i]));
      return items;
    }
    for (int64_t i = 0; i < (value.kind == ONNXCC_MAP ? 2 : value.count); ++i)
      items.append(copy(members[i]));
    return nb::make_tuple(value.kind, 0, nb::make_tuple(value.count), items);
  }
  size_t bytes = countBytes(type, getShape(value));
  if (isPlain(type)) {
    nb::object array = empty(toTuple(value.shape, value.rank), dtypes[type]);
    if (bytes != 0)
      std::memcpy(Memory(array).data(), value.data, bytes);
    return array;
  }
  nb::object data = items;
  if (type != ONNXCC_STRING)
    data = nb::bytes(value.data, bytes);
  const auto *texts = static_cast<const onnxcc_string *>(value.data);
  for (size_t i = 0; type == ONNXCC_STRING && i < bytes / sizeof(*texts); ++i)
    items.append(decode(texts[i]));
  return nb::make_tuple(value.kind, type, toTuple(value.shape, value.rank),
                        data);
}
