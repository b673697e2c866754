//===- Lookup.cpp - Shape rules for operators on keys and values ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/ML.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

template <typename T>
static ElementsAttr getVector(ArrayRef<T> values, Type type) {
  return DenseElementsAttr::get(
      RankedTensorType::get({static_cast<int64_t>(values.size())}, type),
      values);
}

/// An attribute that holds a list, a tensor or one element, as a tensor.
static ElementsAttr toTensor(Attribute attr) {
  Builder b(attr.getContext());
  if (auto text = dyn_cast<StringAttr>(attr))
    attr = b.getArrayAttr(text);
  if (auto texts = dyn_cast<ArrayAttr>(attr))
    return getVector<StringRef>(
        llvm::to_vector(texts.getAsValueRange<StringAttr>()),
        b.getType<StringType>());
  if (auto integers = dyn_cast<DenseI64ArrayAttr>(attr))
    return getVector(integers.asArrayRef(), b.getI64Type());
  if (auto floats = dyn_cast<DenseF32ArrayAttr>(attr))
    return getVector(floats.asArrayRef(), b.getF32Type());
  if (auto integer = dyn_cast<IntegerAttr>(attr))
    return getVector<int64_t>(integer.getInt(), b.getI64Type());
  if (auto real = dyn_cast<FloatAttr>(attr))
    return getVector<float>(real.getValue().convertToFloat(), b.getF32Type());
  return cast<ElementsAttr>(attr);
}

/// The one among the attributes `names` that has elements.
static ElementsAttr getList(Operation *op, Inference &s,
                            ArrayRef<StringRef> names) {
  SmallVector<ElementsAttr> given;
  for (StringRef name : names)
    if (Attribute attr = op->getAttr(name); attr && !toTensor(attr).empty())
      given.push_back(toTensor(attr));
  if (given.size() == 1)
    return given.front();
  s.error() << "has " << given.size() << " of " << llvm::join(names, ", ")
            << ", expected 1";
  return {};
}

static LogicalResult checkKeys(Inference &s, Type given, ElementsAttr keys) {
  if (keys && given != keys.getElementType())
    s.error() << "the keys have type " << describeType(keys.getElementType())
              << ", expected " << describeType(given) << " as X has";
  return failure(s.hasFailed());
}

static Attribute getDefault(LabelEncoderOp op, Type type) {
  Builder b(op);
  if (Attribute given = op.getDefaultTensorAttr())
    return given;
  if (isa<StringType>(type))
    return b.getStringAttr(op.getDefaultString());
  Attribute number =
      isa<FloatType>(type)
          ? Attribute(b.getFloatAttr(type, op.getDefaultFloat()))
          : b.getIntegerAttr(type, APInt(64, op.getDefaultInt64())
                                       .trunc(type.getIntOrFloatBitWidth()));
  return DenseElementsAttr::get(RankedTensorType::get({1}, type), number);
}

static LogicalResult inferLabelEncoder(LabelEncoderOp op, Inference &s) {
  Facts x = s.get(op.getX());
  ElementsAttr keys = getList(
      op, s, {"keys_floats", "keys_int64s", "keys_strings", "keys_tensor"});
  ElementsAttr values = getList(
      op, s,
      {"values_floats", "values_int64s", "values_strings", "values_tensor"});
  if (failed(checkKeys(s, x.elementType, keys)))
    return failure();
  if (keys.size() != values.size())
    return s.error() << "has " << values.size() << " values, expected "
                     << keys.size() << ", one for each key";
  Type type = values.getElementType();
  if (isa<ComplexType>(type))
    return s.error()
           << "the values are complex, expected real numbers or strings";
  ElementsAttr otherwise = toTensor(getDefault(op, type));
  if (otherwise.size() != 1 || otherwise.getElementType() != type)
    return s.error() << "default_tensor is not one element of type "
                     << describeType(type);
  s.plan = LookupPlan{keys, values, otherwise};
  return s.setResult(x.shape, type);
}

static LogicalResult inferZipMap(ZipMapOp op, Inference &s) {
  Facts x = s.get(op.getX());
  ElementsAttr keys =
      getList(op, s, {"classlabels_int64s", "classlabels_strings"});
  if (!keys || failed(s.checkRank(x, "X", 1, 2)))
    return failure();
  s.require(x.shape.back() == keys.size(),
            "X has {0} columns, expected {1}, one for each label",
            {x.shape.back(), keys.size()});
  s.plan = keys;
  Type map = MapType::get(op.getContext(), keys.getElementType(),
                          RankedTensorType::get({}, x.elementType));
  return s.setResultType(SequenceType::get(op.getContext(), map));
}

static LogicalResult inferDictVectorizer(DictVectorizerOp op, Inference &s) {
  auto map = cast<MapType>(op.getX().getType());
  ElementsAttr keys = getList(op, s, {"int64_vocabulary", "string_vocabulary"});
  if (failed(checkKeys(s, map.getKeyType(), keys)))
    return failure();
  s.plan = keys;
  return s.setResult({1, keys.size()},
                     getElementTypeOrSelf(map.getValueType()));
}

static LogicalResult inferCastMap(CastMapOp op, Inference &s) {
  if (failed(s.checkChoice(op.getCastTo(), "cast_to",
                           {"TO_FLOAT", "TO_STRING", "TO_INT64"})) ||
      failed(s.checkChoice(op.getMapForm(), "map_form", {"DENSE", "SPARSE"})))
    return failure();
  Builder b(op);
  Type type = b.getType<StringType>();
  if (op.getCastTo() != "TO_STRING")
    type = op.getCastTo() == "TO_FLOAT" ? Type(b.getF32Type()) : b.getI64Type();
  return s.setResult(
      {1, op.getMapForm() == "SPARSE" ? op.getMaxMap() : s.createExtent()},
      type);
}

void onnxcc::populateLookupRules(ShapeRules &rules) {
  rules.add<CastMapOp, inferCastMap>();
  rules.add<DictVectorizerOp, inferDictVectorizer>();
  rules.add<LabelEncoderOp, inferLabelEncoder>();
  rules.add<ZipMapOp, inferZipMap>();
}
