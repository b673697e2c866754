//===- Facts.cpp - What is known about each tensor ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Shapes/Inference.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Support/Text.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace onnxcc;

RankedTensorType onnxcc::getTensorType(ArrayRef<Dim> shape, Type elementType) {
  SmallVector<int64_t> extents;
  for (Dim dim : shape)
    extents.push_back(dim.isConstant() ? dim.getConstant()
                                       : ShapedType::kDynamic);
  return RankedTensorType::get(extents, elementType);
}

Dim onnxcc::encodeFloat(double value) { return llvm::bit_cast<int64_t>(value); }

double onnxcc::decodeFloat(Dim element) {
  return llvm::bit_cast<double>(element.getConstant());
}

Dim Facts::at(ArrayRef<int64_t> index) const {
  int64_t position = 0;
  for (auto [dim, i] : llvm::zip(shape, index.take_back(shape.size())))
    position = position * dim.getConstant() + (dim.is(1) ? 0 : i);
  return (*contents)[position];
}

ElementsAttr Facts::getConstant() const {
  if (!contents || !llvm::all_of(*contents, std::mem_fn(&Dim::isConstant)))
    return {};
  SmallVector<Attribute> elements;
  for (Dim element : *contents) {
    if (isa<FloatType>(elementType)) {
      elements.push_back(FloatAttr::get(elementType, decodeFloat(element)));
      continue;
    }
    APInt bits(64, element.getConstant());
    elements.push_back(IntegerAttr::get(
        elementType, bits.trunc(elementType.getIntOrFloatBitWidth())));
  }
  return DenseElementsAttr::get(getTensorType(shape, elementType), elements);
}

std::optional<Dims> onnxcc::readConstant(Value tensor) {
  auto constant = tensor.getDefiningOp<onnx::ConstantOp>();
  return constant ? readConstant(constant.getValue()) : std::nullopt;
}

std::optional<Dims> onnxcc::readConstant(ElementsAttr attr) {
  Type type = attr.getElementType();
  if (!type.isIntOrFloat() ||
      (isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 16))
    return std::nullopt;
  FailureOr<ConstantData> data = ConstantData::get(attr);
  if (failed(data))
    return std::nullopt;

  Dims elements;
  unsigned width = type.getIntOrFloatBitWidth();
  int64_t size = getElementBytes(type);
  for (int64_t i = 0; i < attr.getNumElements(); ++i) {
    uint64_t raw = 0;
    std::memcpy(&raw, &data->getBytes()[data->isSplat() ? 0 : i * size], size);
    APInt bits = APInt(64, raw).trunc(width);
    if (auto real = dyn_cast<FloatType>(type))
      elements.push_back(encodeFloat(
          APFloat(real.getFloatSemantics(), bits).convertToDouble()));
    else if (type.isUnsignedInteger() || width == 1)
      elements.push_back(static_cast<int64_t>(bits.getZExtValue()));
    else
      elements.push_back(bits.getSExtValue());
  }
  return elements;
}

ShapeAnalysis::ShapeAnalysis(func::FuncOp function)
    : isGeneral(function->hasAttr(onnx::generalAttrName)) {
  for (BlockArgument input : function.getArguments()) {
    auto type = dyn_cast<RankedTensorType>(input.getType());
    if (!type)
      continue;
    auto names =
        function.getArgAttrOfType<ArrayAttr>(input.getArgNumber(), "onnx.dims");
    Shape shape;
    for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
      StringRef name;
      if (names && axis < names.size() && isa<StringAttr>(names[axis]))
        name = cast<StringAttr>(names[axis]);
      shape.push_back(ShapedType::isDynamic(extent)
                          ? dims.createSize(input, static_cast<int64_t>(axis),
                                            escapeText(name))
                          : extent);
    }
    set(input, {shape, type.getElementType(), std::nullopt});
  }
}

Facts ShapeAnalysis::get(Value tensor) {
  auto [entry, isNew] = facts.try_emplace(tensor);
  Facts &known = entry->second;
  if (isNew) {
    // No rule has spoken of it, so its type says all that there is to know.
    auto type = cast<RankedTensorType>(tensor.getType());
    known.elementType = type.getElementType();
    for (int64_t axis = 0; axis < type.getRank(); ++axis)
      known.shape.push_back(type.isDynamicDim(axis)
                                ? dims.createSize(tensor, axis)
                                : type.getDimSize(axis));
    if (type.hasStaticShape() && type.getNumElements() <= Facts::maxContents)
      known.contents = readConstant(tensor);
  }
  Facts result = known;
  for (Dim &dim : result.shape)
    dim = dims.simplify(dim);
  if (result.contents)
    for (Dim &element : *result.contents)
      element = dims.simplify(element);
  return result;
}

void ShapeAnalysis::forget(Operation *op) {
  for (Value result : op->getResults())
    facts.erase(result);
}
