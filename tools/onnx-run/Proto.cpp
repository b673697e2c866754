//===- Proto.cpp - Values as ONNX stores them -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Files.h"

#include "onnxcc/Runtime/BitStream.h"

#include <onnx/onnx_pb.h>

// This needs the macros of the header above.
#include <onnx/onnx-data.pb.h>

#include <climits>
#include <cstring>

using namespace llvm;
using namespace onnxcc::run;

namespace {
/// Where a proto keeps its data: `count` items that lie `stride` bytes apart,
/// of which the low `width` bytes matter.
struct Field {
  const void *data;
  size_t count, stride, width;
};
} // namespace

template <typename T>
static Field describe(const google::protobuf::RepeatedField<T> &items,
                      size_t width = sizeof(T)) {
  return {items.data(), static_cast<size_t>(items.size()), sizeof(T), width};
}

static Field findData(const onnx::TensorProto &proto) {
  if (proto.has_raw_data())
    return {proto.raw_data().data(), proto.raw_data().size(), 1, 1};
  size_t width = divideCeil(onnxcc_element_bits(proto.data_type()), 8);
  switch (proto.data_type()) {
  case ONNXCC_FLOAT:
  case ONNXCC_COMPLEX64:
    return describe(proto.float_data());
  case ONNXCC_DOUBLE:
  case ONNXCC_COMPLEX128:
    return describe(proto.double_data());
  case ONNXCC_INT64:
    return describe(proto.int64_data());
  case ONNXCC_UINT32:
  case ONNXCC_UINT64:
    return describe(proto.uint64_data(), width);
  default:
    // Narrow floats are stored as their bits, and sub-byte types ready packed.
    return describe(proto.int32_data(), width);
  }
}

static Expected<OwnedValue> read(const onnx::TensorProto &proto) {
  if (proto.data_location() == onnx::TensorProto::EXTERNAL)
    return makeError("the tensor's data is external, expected it in the file");

  Shape shape(proto.dims().begin(), proto.dims().end());
  if (proto.data_type() == ONNXCC_STRING)
    return OwnedValue::createStrings(
        shape, {proto.string_data().begin(), proto.string_data().end()});
  Expected<size_t> size = getByteSize(proto.data_type(), shape);
  if (!size)
    return size.takeError();
  Field field = findData(proto);
  // Elements of 6 bits have an entry each, and are not ready packed.
  std::vector<uint8_t> packed;
  if (onnxcc_element_bits(proto.data_type()) == 6 && !proto.has_raw_data()) {
    packed.resize(divideCeil(6 * field.count, 8));
    for (auto [index, element] : enumerate(proto.int32_data()))
      onnxccAppendBits(packed.data(), index, 6, element);
    field = {packed.data(), packed.size(), 1, 1};
  }
  if (field.count * field.width != *size)
    return makeError("the data has {0} bytes, expected {1} for {2}{3}",
                     field.count * field.width, *size,
                     onnxcc_element_name(proto.data_type()),
                     formatShape(shape));

  Expected<OwnedValue> tensor = OwnedValue::create(proto.data_type(), shape);
  if (!tensor || !*size)
    return tensor;
  char *target = tensor->getBytes().data();
  const char *source = static_cast<const char *>(field.data);
  if (field.stride == field.width)
    std::memcpy(target, source, *size);
  else
    for (size_t i = 0; i < field.count; ++i)
      std::memcpy(target + i * field.width, source + i * field.stride,
                  field.width);
  return tensor;
}

static Expected<OwnedValue> read(const onnx::SequenceProto &proto);

/// The standard keeps the values of a map as a sequence of scalars.
static Expected<OwnedValue> read(const onnx::MapProto &proto) {
  onnx::TensorProto keys, values;
  keys.set_data_type(proto.key_type());
  *keys.mutable_int64_data() = proto.keys();
  *keys.mutable_string_data() = proto.string_keys();
  for (const onnx::TensorProto &value : proto.values().tensor_values()) {
    std::string raw = std::move(*values.mutable_raw_data());
    values.MergeFrom(value);
    values.set_raw_data(std::move(raw) + value.raw_data());
  }
  if (values.raw_data().empty())
    values.clear_raw_data();
  values.clear_dims();
  std::vector<OwnedValue> items;
  for (onnx::TensorProto *column : {&keys, &values}) {
    column->add_dims(proto.values().tensor_values_size());
    if (!column->has_data_type())
      column->set_data_type(ONNXCC_FLOAT);
    if (Error error = read(*column).moveInto(items.emplace_back()))
      return error;
  }
  return OwnedValue::createList(ONNXCC_MAP, std::move(items));
}

template <typename Protos>
static Expected<OwnedValue> readList(int32_t kind, const Protos &protos) {
  std::vector<OwnedValue> items;
  for (const auto &proto : protos)
    if (Error error = read(proto).moveInto(items.emplace_back()))
      return error;
  return OwnedValue::createList(kind, std::move(items));
}

static Expected<OwnedValue> read(const onnx::SequenceProto &proto) {
  if (proto.map_values_size())
    return readList(ONNXCC_SEQUENCE, proto.map_values());
  return readList(ONNXCC_SEQUENCE, proto.tensor_values());
}

static Expected<OwnedValue> read(const onnx::OptionalProto &proto) {
  if (proto.has_sequence_value())
    return readList(ONNXCC_OPTIONAL, ArrayRef(proto.sequence_value()));
  return readList(ONNXCC_OPTIONAL,
                  ArrayRef(&proto.tensor_value(), proto.has_tensor_value()));
}

template <typename Proto>
static Expected<OwnedValue> parse(StringRef bytes, StringRef name,
                                  bool (Proto::*hasType)() const) {
  Proto proto;
  if (bytes.size() > INT_MAX ||
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !(proto.*hasType)())
    return makeError("this is not an ONNX {0}", name);
  return read(proto);
}

Expected<OwnedValue> onnxcc::run::parseProto(StringRef bytes, int32_t kind) {
  switch (kind) {
  case ONNXCC_SEQUENCE:
    return parse(bytes, "SequenceProto", &onnx::SequenceProto::has_elem_type);
  case ONNXCC_OPTIONAL:
    return parse(bytes, "OptionalProto", &onnx::OptionalProto::has_elem_type);
  case ONNXCC_MAP:
    return parse(bytes, "MapProto", &onnx::MapProto::has_key_type);
  default:
    return parse(bytes, "TensorProto", &onnx::TensorProto::has_data_type);
  }
}

static void write(const onnxcc_value &tensor, onnx::TensorProto &proto) {
  proto.set_data_type(tensor.element_type);
  proto.mutable_dims()->Add(tensor.shape, tensor.shape + tensor.rank);
  if (tensor.element_type == ONNXCC_STRING)
    for (StringRef text : getStrings(tensor))
      proto.add_string_data(text.str());
  else
    proto.set_raw_data(
        static_cast<const char *>(tensor.data),
        cantFail(getByteSize(tensor.element_type, getShape(tensor))));
}

static void write(const onnxcc_value &map, onnx::MapProto &proto) {
  onnxcc_value keys = getItems(map)[0], values = getItems(map)[1];
  proto.set_key_type(keys.element_type);
  if (keys.element_type == ONNXCC_STRING)
    for (StringRef key : getStrings(keys))
      proto.add_string_keys(key.str());
  else
    for (int64_t i = 0; i < map.count; ++i)
      proto.add_keys(static_cast<int64_t>(Numbers(keys).getBits(i)));
  proto.mutable_values()->set_elem_type(onnx::SequenceProto::TENSOR);
  for (int64_t i = 0; i < map.count; ++i) {
    const char *data = static_cast<const char *>(values.data) +
                       i * onnxcc_element_bits(values.element_type) / 8;
    write(onnxcc_tensor(values.element_type, 0, nullptr, data),
          *proto.mutable_values()->add_tensor_values());
  }
}

static void write(const onnxcc_value &sequence, onnx::SequenceProto &proto) {
  for (const onnxcc_value &item : getItems(sequence))
    if (item.kind == ONNXCC_MAP)
      write(item, *proto.add_map_values());
    else
      write(item, *proto.add_tensor_values());
  proto.set_elem_type(proto.map_values_size() ? onnx::SequenceProto::MAP
                                              : onnx::SequenceProto::TENSOR);
}

static void write(const onnxcc_value &optional, onnx::OptionalProto &proto) {
  proto.set_elem_type(onnx::OptionalProto::UNDEFINED);
  for (const onnxcc_value &item : getItems(optional)) {
    bool isTensor = item.kind == ONNXCC_TENSOR;
    proto.set_elem_type(isTensor ? onnx::OptionalProto::TENSOR
                                 : onnx::OptionalProto::SEQUENCE);
    if (isTensor)
      write(item, *proto.mutable_tensor_value());
    else
      write(item, *proto.mutable_sequence_value());
  }
}

template <typename Proto>
static Expected<std::string> serialize(StringRef name,
                                       const onnxcc_value &value) {
  Proto proto;
  proto.set_name(name.str());
  write(value, proto);
  if (size_t size = proto.ByteSizeLong(); size > INT_MAX)
    return makeError("the value has {0} bytes, and the format holds 2 GiB",
                     size);
  return proto.SerializeAsString();
}

Expected<std::string> onnxcc::run::serializeProto(StringRef name,
                                                  const onnxcc_value &value) {
  switch (value.kind) {
  case ONNXCC_SEQUENCE:
    return serialize<onnx::SequenceProto>(name, value);
  case ONNXCC_OPTIONAL:
    return serialize<onnx::OptionalProto>(name, value);
  case ONNXCC_MAP:
    return serialize<onnx::MapProto>(name, value);
  default:
    return serialize<onnx::TensorProto>(name, value);
  }
}
