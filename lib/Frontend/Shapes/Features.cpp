//===- Features.cpp - Shape rules for operators on keys and values --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Features.h"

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

ElementsAttr onnxcc::getOnlyList(Operation *op, Inference &s,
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

LogicalResult onnxcc::checkKeys(Inference &s, Type given, ElementsAttr keys) {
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
  ElementsAttr keys = getOnlyList(
      op, s, {"keys_floats", "keys_int64s", "keys_strings", "keys_tensor"});
  ElementsAttr values = getOnlyList(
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
  s.setPlan(LookupPlan{keys, values, otherwise});
  return s.setResult(x.shape, type);
}

void onnxcc::populateFeaturesRules(ShapeRules &rules) {
  rules.add<LabelEncoderOp, inferLabelEncoder>();
}
