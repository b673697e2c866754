//===- Attributes.cpp - AttributeProto and TypeProto to and from MLIR -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Importer.h"
#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Text.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using ::onnx::AttributeProto;
using ::onnx::TypeProto;

namespace onnxcc {

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static Type importTensorType(const TypeProto::Tensor &tensor,
                             MLIRContext *context) {
  Type element = onnx::getElementType(context, tensor.elem_type());
  if (!element)
    return onnx::UnknownType::get(context);
  if (!tensor.has_shape())
    return UnrankedTensorType::get(element);
  SmallVector<int64_t> shape;
  for (const auto &dim : tensor.shape().dim())
    shape.push_back(dim.has_dim_value() && dim.dim_value() >= 0
                        ? dim.dim_value()
                        : ShapedType::kDynamic);
  return RankedTensorType::get(shape, element);
}

Type importType(const TypeProto &type, MLIRContext *context) {
  if (type.has_tensor_type())
    return importTensorType(type.tensor_type(), context);
  if (type.has_sequence_type())
    return onnx::SequenceType::get(
        context, importType(type.sequence_type().elem_type(), context));
  if (type.has_optional_type())
    return onnx::OptionalType::get(
        context, importType(type.optional_type().elem_type(), context));
  if (type.has_map_type())
    if (Type key = onnx::getElementType(context, type.map_type().key_type()))
      return onnx::MapType::get(
          context, key, importType(type.map_type().value_type(), context));
  return onnx::UnknownType::get(context);
}

/// Converters write these for any size that they do not know, so two extents
/// with such a name need not be equal.
static bool isAnonymous(StringRef symbol) {
  return llvm::is_contained<StringRef>(
      {"", "?", "*", "-1", "none", "null", "unknown"}, symbol.lower());
}

ArrayAttr importSymbols(const TypeProto &type, MLIRContext *context) {
  SmallVector<StringRef> symbols;
  for (const auto &dim : type.tensor_type().shape().dim())
    symbols.push_back(isAnonymous(dim.dim_param()) ? StringRef()
                                                   : dim.dim_param());
  if (llvm::all_of(symbols, [](StringRef symbol) { return symbol.empty(); }))
    return {};
  return Builder(context).getStrArrayAttr(symbols);
}

void exportType(Type type, TypeProto &result) {
  if (auto tensor = dyn_cast<TensorType>(type)) {
    TypeProto::Tensor &proto = *result.mutable_tensor_type();
    proto.set_elem_type(onnx::getElementTypeCode(tensor.getElementType()));
    if (!tensor.hasRank())
      return;
    ::onnx::TensorShapeProto &shape = *proto.mutable_shape();
    for (int64_t extent : tensor.getShape()) {
      auto *dim = shape.add_dim();
      if (!ShapedType::isDynamic(extent))
        dim->set_dim_value(extent);
    }
  } else if (auto sequence = dyn_cast<onnx::SequenceType>(type)) {
    exportType(sequence.getElementType(),
               *result.mutable_sequence_type()->mutable_elem_type());
  } else if (auto optional = dyn_cast<onnx::OptionalType>(type)) {
    exportType(optional.getElementType(),
               *result.mutable_optional_type()->mutable_elem_type());
  } else if (auto map = dyn_cast<onnx::MapType>(type)) {
    TypeProto::Map &proto = *result.mutable_map_type();
    proto.set_key_type(onnx::getElementTypeCode(map.getKeyType()));
    exportType(map.getValueType(), *proto.mutable_value_type());
  }
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

/// The first version of the format had no `type`: the field in use tells it.
static AttributeProto::AttributeType getKind(const AttributeProto &attribute) {
  const std::pair<bool, AttributeProto::AttributeType> kinds[] = {
      {attribute.type() != AttributeProto::UNDEFINED, attribute.type()},
      {attribute.has_f(), AttributeProto::FLOAT},
      {attribute.has_i(), AttributeProto::INT},
      {attribute.has_s(), AttributeProto::STRING},
      {attribute.has_t(), AttributeProto::TENSOR},
      {attribute.floats_size() > 0, AttributeProto::FLOATS},
      {attribute.ints_size() > 0, AttributeProto::INTS},
      {attribute.strings_size() > 0, AttributeProto::STRINGS},
      {attribute.tensors_size() > 0, AttributeProto::TENSORS}};
  for (auto [present, kind] : kinds)
    if (present)
      return kind;
  return AttributeProto::UNDEFINED;
}

template <typename Field, typename Convert>
static Attribute convertList(Builder &builder, Field &field, Convert convert) {
  SmallVector<Attribute> items;
  items.reserve(field.size());
  for (auto &item : field) {
    items.push_back(convert(item));
    if (!items.back())
      return {};
  }
  return builder.getArrayAttr(items);
}

Attribute takeAttribute(AttributeProto &attribute, TensorImporter &tensors,
                        EmitError emitError) {
  Builder builder(tensors.getContext());
  auto ofInt = [&](int64_t value) { return builder.getI64IntegerAttr(value); };
  auto ofFloat = [&](float value) { return builder.getF32FloatAttr(value); };
  auto ofString = [&](StringRef text) { return builder.getStringAttr(text); };
  auto ofTensor = [&](auto &tensor) { return tensors.take(tensor, emitError); };
  auto ofType = [&](const TypeProto &type) {
    return TypeAttr::get(importType(type, builder.getContext()));
  };

  if (!attribute.ref_attr_name().empty())
    return builder.getDictionaryAttr(
        builder.getNamedAttr("ref", ofString(attribute.ref_attr_name())));
  switch (getKind(attribute)) {
  case AttributeProto::INT:
    return ofInt(attribute.i());
  case AttributeProto::INTS:
    return convertList(builder, attribute.ints(), ofInt);
  case AttributeProto::FLOAT:
    return ofFloat(attribute.f());
  case AttributeProto::FLOATS:
    return convertList(builder, attribute.floats(), ofFloat);
  case AttributeProto::STRING:
    return ofString(attribute.s());
  case AttributeProto::STRINGS:
    return convertList(builder, attribute.strings(), ofString);
  case AttributeProto::TENSOR:
    return ofTensor(*attribute.mutable_t());
  case AttributeProto::TENSORS:
    return convertList(builder, *attribute.mutable_tensors(), ofTensor);
  case AttributeProto::SPARSE_TENSOR:
    return ofTensor(*attribute.mutable_sparse_tensor());
  case AttributeProto::SPARSE_TENSORS:
    return convertList(builder, *attribute.mutable_sparse_tensors(), ofTensor);
  case AttributeProto::TYPE_PROTO:
    return ofType(attribute.tp());
  case AttributeProto::TYPE_PROTOS:
    return convertList(builder, attribute.type_protos(), ofType);
  case AttributeProto::GRAPH:
  case AttributeProto::GRAPHS:
    emitError() << "is a graph, which only a node can hold";
    return {};
  case AttributeProto::UNDEFINED:
    break;
  }
  emitError() << "has no value";
  return {};
}

Attribute importAttribute(const AttributeProto &attribute, Location loc) {
  AttributeProto copy = attribute;
  TensorImporter tensors(loc.getContext());
  return takeAttribute(copy, tensors, [&] {
    return emitError(loc) << "attribute " << quote(attribute.name()) << ": ";
  });
}

/// Makes `attr` the value of `result`, or one more item if `inList`.
static LogicalResult exportItem(Attribute attr, AttributeProto &result,
                                bool inList) {
  auto setKind = [&](auto single, auto list) {
    result.set_type(inList ? list : single);
  };
  if (auto integer = dyn_cast<IntegerAttr>(attr)) {
    setKind(AttributeProto::INT, AttributeProto::INTS);
    APInt bits = integer.getValue();
    bool isSigned =
        bits.getBitWidth() > 1 && !integer.getType().isUnsignedInteger();
    int64_t value =
        (isSigned ? bits.sextOrTrunc(64) : bits.zextOrTrunc(64)).getSExtValue();
    inList ? result.add_ints(value) : result.set_i(value);
  } else if (auto real = dyn_cast<FloatAttr>(attr)) {
    setKind(AttributeProto::FLOAT, AttributeProto::FLOATS);
    auto value = static_cast<float>(real.getValueAsDouble());
    inList ? result.add_floats(value) : result.set_f(value);
  } else if (auto text = dyn_cast<StringAttr>(attr)) {
    setKind(AttributeProto::STRING, AttributeProto::STRINGS);
    inList ? result.add_strings(text.str()) : result.set_s(text.str());
  } else if (auto type = dyn_cast<TypeAttr>(attr)) {
    setKind(AttributeProto::TYPE_PROTO, AttributeProto::TYPE_PROTOS);
    exportType(type.getValue(),
               inList ? *result.add_type_protos() : *result.mutable_tp());
  } else if (auto elements = dyn_cast<ElementsAttr>(attr)) {
    setKind(AttributeProto::TENSOR, AttributeProto::TENSORS);
    return exportTensor(elements,
                        inList ? *result.add_tensors() : *result.mutable_t());
  } else {
    return failure();
  }
  return success();
}

LogicalResult exportAttribute(Attribute attr, AttributeProto &result) {
  auto list = dyn_cast<ArrayAttr>(attr);
  if (auto integers = dyn_cast<DenseI64ArrayAttr>(attr))
    list = Builder(attr.getContext()).getI64ArrayAttr(integers);
  if (auto reals = dyn_cast<DenseF32ArrayAttr>(attr))
    list = Builder(attr.getContext()).getF32ArrayAttr(reals);
  if (!list)
    return exportItem(attr, result, /*inList=*/false);

  if (result.type() == AttributeProto::UNDEFINED)
    result.set_type(AttributeProto::INTS);
  for (auto [index, item] : llvm::enumerate(list)) {
    AttributeProto::AttributeType previous = result.type();
    if (failed(exportItem(item, result, /*inList=*/true)) ||
        (index > 0 && result.type() != previous))
      return failure();
  }
  return success();
}

} // namespace onnxcc
