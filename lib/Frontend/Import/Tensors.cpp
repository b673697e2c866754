//===- Tensors.cpp - TensorProto to and from constants --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Runtime/BitStream.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Support/Text.h"

#include "onnx/onnx_pb.h"
#include "llvm/Support/Endian.h"

#include <climits>

using namespace mlir;
using ::onnx::SparseTensorProto;
using ::onnx::TensorProto;

static_assert(llvm::endianness::native == llvm::endianness::little,
              "tensors are used in the byte order of the file");

namespace onnxcc {

/// The bits that an element takes in a file. A bool has a byte of its own.
static int64_t getStoredBits(Type type) {
  return type.isIntOrFloat() && !type.isInteger(1)
             ? type.getIntOrFloatBitWidth()
             : getElementBytes(type) * CHAR_BIT;
}

/// The bytes that a tensor of `type` takes in a file.
static uint64_t getStoredBytes(ShapedType type) {
  return llvm::divideCeil(
      type.getNumElements() * getStoredBits(type.getElementType()), CHAR_BIT);
}

static size_t getAlignment(ShapedType type) {
  return std::min<size_t>(getElementBytes(type.getElementType()), 8);
}

static RankedTensorType getTensorType(ArrayRef<int64_t> shape, Type element,
                                      EmitError emitError) {
  for (int64_t extent : shape) {
    if (extent < 0) {
      emitError() << "has the negative extent " << extent;
      return {};
    }
  }
  if (failed(checkShape(shape, emitError)))
    return {};
  return RankedTensorType::get(shape, element);
}

static InFlightDiagnostic refuseSize(ShapedType type, uint64_t found,
                                     uint64_t expected, StringRef unit,
                                     EmitError emitError) {
  return emitError() << "has " << found << " " << unit << ", expected "
                     << expected << " for " << type.getNumElements()
                     << " elements of type "
                     << onnx::getElementTypeName(
                            onnx::getElementTypeCode(type.getElementType()));
}

/// A blob that owns the contents of a string or a repeated field.
template <typename Container>
static AsmResourceBlob adopt(Container &container, size_t alignment) {
  auto owner = std::make_unique<Container>(std::move(container));
  ArrayRef<char> bytes(reinterpret_cast<const char *>(owner->data()),
                       owner->size() * sizeof(*owner->data()));
  return AsmResourceBlob(
      bytes, alignment, [owner = std::move(owner)](void *, size_t, size_t) {},
      /*dataIsMutable=*/false);
}

/// The bytes of a typed field. Each entry holds one stored value, or one part
/// of a complex number, in its low bytes.
template <typename T>
static FailureOr<AsmResourceBlob>
takeField(google::protobuf::RepeatedField<T> &field, ShapedType type,
          EmitError emitError) {
  size_t width =
      std::min<size_t>(getElementBytes(type.getElementType()), sizeof(T));
  uint64_t expected = getStoredBytes(type) / width;
  if (static_cast<uint64_t>(field.size()) != expected)
    return refuseSize(type, field.size(), expected, "values", emitError);
  if (width == sizeof(T))
    return adopt(field, width);

  google::protobuf::RepeatedField<T> wide = std::move(field);
  std::string narrow(expected * width, 0);
  char *next = narrow.data();
  bool isBool = type.getElementType().isInteger(1);
  for (T value : wide) {
    T stored = isBool ? static_cast<T>(value != 0) : value;
    std::memcpy(next, &stored, width);
    next += width;
  }
  return adopt(narrow, width);
}

/// Elements of 6 bits have an entry each, and are not ready packed.
static FailureOr<AsmResourceBlob>
takeSixBits(const TensorProto &tensor, ShapedType type, EmitError emitError) {
  if (tensor.int32_data_size() != type.getNumElements())
    return refuseSize(type, tensor.int32_data_size(), type.getNumElements(),
                      "values", emitError);
  std::vector<uint8_t> packed(getStoredBytes(type));
  for (auto [index, element] : llvm::enumerate(tensor.int32_data()))
    onnxccAppendBits(packed.data(), index, 6, element);
  return adopt(packed, 1);
}

static FailureOr<AsmResourceBlob> takeExternal(const TensorProto &tensor,
                                               ShapedType type,
                                               StringRef modelPath,
                                               EmitError emitError) {
  if (modelPath.empty())
    return emitError() << "has external data, but there is no model folder";
  StringRef location;
  uint64_t size = getStoredBytes(type), offset = 0, length = size;
  for (const auto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if ((key == "offset" && value.getAsInteger(10, offset)) ||
             (key == "length" && value.getAsInteger(10, length)))
      return emitError() << "the " << key << " of its external data is "
                         << quote(value) << ", expected a number of bytes";
  }
  // Some writers give a length of 0 where they mean none.
  if (length != size && length != 0)
    return refuseSize(type, length, size, "bytes in " + quote(location),
                      emitError);
  return mapExternalData(modelPath, location, offset, size, getAlignment(type),
                         emitError);
}

/// The elements of a numeric tensor, laid out as in `raw_data`.
static FailureOr<AsmResourceBlob> takeStoredBytes(TensorProto &tensor,
                                                  ShapedType type,
                                                  StringRef modelPath,
                                                  EmitError emitError) {
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return takeExternal(tensor, type, modelPath, emitError);
  if (size_t size = tensor.raw_data().size()) {
    if (size != getStoredBytes(type))
      return refuseSize(type, size, getStoredBytes(type), "bytes", emitError);
    return adopt(*tensor.mutable_raw_data(), getAlignment(type));
  }
  switch (tensor.data_type()) {
  case TensorProto::FLOAT:
  case TensorProto::COMPLEX64:
    return takeField(*tensor.mutable_float_data(), type, emitError);
  case TensorProto::DOUBLE:
  case TensorProto::COMPLEX128:
    return takeField(*tensor.mutable_double_data(), type, emitError);
  case TensorProto::INT64:
    return takeField(*tensor.mutable_int64_data(), type, emitError);
  case TensorProto::UINT32:
  case TensorProto::UINT64:
    return takeField(*tensor.mutable_uint64_data(), type, emitError);
  case TensorProto::FLOAT6E2M3:
  case TensorProto::FLOAT6E3M2:
    return takeSixBits(tensor, type, emitError);
  default:
    return takeField(*tensor.mutable_int32_data(), type, emitError);
  }
}

/// A constant of the bytes from a file, copied only if their format differs.
static ElementsAttr decode(ShapedType type, AsmResourceBlob blob) {
  ArrayRef<char> stored = blob.getData();
  Type element = type.getElementType();
  if (int64_t bits = getStoredBits(element); bits < CHAR_BIT)
    return createConstant(type, [&](MutableArrayRef<char> bytes) {
      for (size_t i = 0; i < bytes.size(); ++i)
        bytes[i] = static_cast<char>(onnxccReadBits(
            reinterpret_cast<const uint8_t *>(stored.data()), i, bits));
    });
  if (element.isInteger(1) &&
      llvm::any_of(stored, [](char byte) { return byte != 0 && byte != 1; }))
    return createConstant(type, [&](MutableArrayRef<char> bytes) {
      llvm::transform(stored, bytes.begin(), [](char byte) { return !!byte; });
    });
  return createConstant(type, std::move(blob));
}

ElementsAttr TensorImporter::take(TensorProto &tensor, EmitError emitError) {
  Type element = onnx::getElementType(context, tensor.data_type());
  if (!element) {
    emitError() << "has the unknown element type " << tensor.data_type();
    return {};
  }
  RankedTensorType type = getTensorType(
      ArrayRef(tensor.dims().data(), tensor.dims_size()), element, emitError);
  if (!type)
    return {};

  if (isa<onnx::StringType>(element)) {
    if (tensor.string_data_size() != type.getNumElements()) {
      refuseSize(type, tensor.string_data_size(), type.getNumElements(),
                 "values", emitError);
      return {};
    }
    return DenseStringElementsAttr::get(
        type, SmallVector<StringRef>(tensor.string_data().begin(),
                                     tensor.string_data().end()));
  }
  if (tensor.data_location() == TensorProto::EXTERNAL)
    for (const auto &entry : tensor.external_data())
      if (entry.key() == "location")
        locations.insert(entry.value());
  FailureOr<AsmResourceBlob> blob =
      takeStoredBytes(tensor, type, modelPath, emitError);
  return failed(blob) ? ElementsAttr() : decode(type, std::move(*blob));
}

//===----------------------------------------------------------------------===//
// Sparse tensors
//===----------------------------------------------------------------------===//

/// The address of element `index` of a constant.
static const char *getElement(const ConstantData &data, int64_t index,
                              int64_t width) {
  return data.getBytes().data() + (data.isSplat() ? 0 : index * width);
}

/// The row-major positions in `type` of `count` values. `indices` holds either
/// the positions themselves or one row of coordinates for each value.
static FailureOr<std::vector<int64_t>> getPositions(ElementsAttr indices,
                                                    int64_t count,
                                                    ShapedType type,
                                                    EmitError emitError) {
  ArrayRef<int64_t> shape = indices.getShapedType().getShape();
  bool linear = shape == ArrayRef(count);
  if (!indices.getElementType().isSignlessInteger(64) ||
      !(linear || shape.equals({count, type.getRank()})))
    return emitError() << "its indices must be int64 of shape " << count
                       << " or " << count << "x" << type.getRank();
  SmallVector<int64_t> extents(type.getShape());
  if (linear)
    extents = {type.getNumElements()};

  ConstantData data = *ConstantData::get(indices);
  std::vector<int64_t> positions(count);
  int64_t next = 0;
  for (int64_t &position : positions) {
    for (int64_t extent : extents) {
      auto index = static_cast<int64_t>(llvm::support::endian::read64le(
          getElement(data, next++, sizeof(int64_t))));
      if (index < 0 || index >= extent)
        return emitError() << "has the index " << index << ", expected 0 to "
                           << extent - 1;
      position = position * extent + index;
    }
  }
  return positions;
}

ElementsAttr TensorImporter::take(SparseTensorProto &tensor,
                                  EmitError emitError) {
  ElementsAttr values = take(*tensor.mutable_values(), emitError);
  if (!values)
    return {};
  RankedTensorType type =
      getTensorType(ArrayRef(tensor.dims().data(), tensor.dims_size()),
                    values.getElementType(), emitError);
  if (!type)
    return {};
  auto strings = dyn_cast<DenseStringElementsAttr>(values);
  int64_t width = strings ? static_cast<int64_t>(sizeof(StringRef))
                          : getElementBytes(type.getElementType());
  densifiedBytes += type.getNumElements() * width;
  if (densifiedBytes > maxDensifiedBytes) {
    emitError() << "the model's sparse tensors take " << densifiedBytes
                << " bytes when made dense, and the limit is "
                << maxDensifiedBytes;
    return {};
  }

  FailureOr<std::vector<int64_t>> positions = std::vector<int64_t>();
  if (!values.empty()) {
    ElementsAttr indices = take(*tensor.mutable_indices(), emitError);
    if (!indices)
      return {};
    positions = getPositions(indices, values.size(), type, emitError);
    if (failed(positions))
      return {};
  }

  if (strings) {
    std::vector<StringRef> dense(type.getNumElements());
    for (auto [position, value] :
         llvm::zip(*positions, strings.getValues<StringRef>()))
      dense[position] = value;
    return DenseStringElementsAttr::get(type, dense);
  }
  ConstantData data = *ConstantData::get(values);
  return createConstant(type, [&](MutableArrayRef<char> dense) {
    int64_t next = 0;
    for (int64_t position : *positions)
      std::memcpy(&dense[position * width], getElement(data, next++, width),
                  width);
  });
}

//===----------------------------------------------------------------------===//
// Export
//===----------------------------------------------------------------------===//

LogicalResult exportTensor(ElementsAttr elements, TensorProto &result) {
  ShapedType type = elements.getShapedType();
  Type element = type.getElementType();
  int32_t code = onnx::getElementTypeCode(element);
  if (!code)
    return failure();
  result.set_data_type(code);
  result.mutable_dims()->Assign(type.getShape().begin(), type.getShape().end());
  if (auto strings = dyn_cast<DenseStringElementsAttr>(elements)) {
    for (StringRef text : strings.getValues<StringRef>())
      result.add_string_data(text.str());
    return success();
  }

  FailureOr<ConstantData> data = ConstantData::get(elements);
  if (failed(data))
    return failure();
  int64_t width = getElementBytes(element), count = type.getNumElements();
  int64_t bits = getStoredBits(element);
  std::string &raw = *result.mutable_raw_data();
  if (bits >= CHAR_BIT && !data->isSplat()) {
    raw.assign(data->getBytes().begin(), data->getBytes().end());
    return success();
  }
  raw.assign(getStoredBytes(type), 0);
  for (int64_t i = 0; i < count; ++i) {
    const char *value = getElement(*data, i, width);
    if (bits >= CHAR_BIT)
      std::memcpy(&raw[i * width], value, width);
    else
      onnxccAppendBits(reinterpret_cast<uint8_t *>(raw.data()), i, bits,
                       *value);
  }
  return success();
}

} // namespace onnxcc
