//===- TensorProto.cpp - ONNX's format for one tensor ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Files.h"

#include <onnx/onnx_pb.h>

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

Expected<Tensor> onnxcc::run::parseTensorProto(StringRef bytes) {
  onnx::TensorProto proto;
  if (bytes.size() > INT_MAX ||
      !proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !proto.has_data_type())
    return makeError("this is not an ONNX TensorProto");
  if (proto.data_location() == onnx::TensorProto::EXTERNAL)
    return makeError("the tensor's data is external, expected it in the file");

  Shape shape(proto.dims().begin(), proto.dims().end());
  Expected<size_t> size = getByteSize(proto.data_type(), shape);
  if (!size)
    return size.takeError();
  Field field = findData(proto);
  if (field.count * field.width != *size)
    return makeError("the data has {0} bytes, expected {1} for {2}{3}",
                     field.count * field.width, *size,
                     onnxcc_element_name(proto.data_type()),
                     formatShape(shape));

  Expected<Tensor> tensor = Tensor::create(proto.data_type(), shape);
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

Expected<std::string>
onnxcc::run::serializeTensorProto(StringRef name, const onnxcc_value &tensor) {
  Expected<size_t> size = getByteSize(tensor.element_type, getShape(tensor));
  if (!size)
    return size.takeError();
  onnx::TensorProto proto;
  proto.set_name(name.str());
  proto.set_data_type(tensor.element_type);
  proto.mutable_dims()->Add(tensor.shape, tensor.shape + tensor.rank);
  proto.set_raw_data(static_cast<const char *>(tensor.data), *size);
  if (proto.ByteSizeLong() > INT_MAX)
    return makeError("the tensor has {0} bytes, and the format holds 2 GiB",
                     *size);
  return proto.SerializeAsString();
}
