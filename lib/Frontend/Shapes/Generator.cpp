//===- Generator.cpp - Shapes of operators that make up their elements ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Generator.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static Type getI64(Operation *op) {
  return IntegerType::get(op->getContext(), 64);
}

static LogicalResult inferShape(ShapeOp op, Inference &s) {
  Facts x = s.get(op.getData());
  auto resolve = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  int64_t start = resolve(op.getStart());
  int64_t end = std::max(start, resolve(op.getEnd().value_or(x.rank())));
  Dims sizes(ArrayRef(x.shape).slice(start, end - start));
  s.setPlan(SizesPlan{sizes});
  LogicalResult result = s.setResult({end - start}, getI64(op));
  s.setContents(sizes);
  return result;
}

static LogicalResult inferSize(SizeOp op, Inference &s) {
  Dims size = {product(s.get(op.getData()).shape)};
  s.setPlan(SizesPlan{size});
  LogicalResult result = s.setResult({}, getI64(op));
  s.setContents(size);
  return result;
}

static LogicalResult inferConstantOfShape(ConstantOfShapeOp op, Inference &s) {
  ElementsAttr value = op.getValueAttr();
  if (value && value.getNumElements() != 1)
    return s.error() << "value has " << value.getNumElements()
                     << " elements, expected 1";
  if (value && !isa<DenseElementsAttr>(value))
    return s.error() << "value is not a dense tensor";
  LogicalResult result = s.setResult(s.getShape(op.getInput(), "input"),
                                     value ? value.getElementType()
                                           : Float32Type::get(op.getContext()));
  if (std::optional<Dims> element =
          value ? readConstant(value) : Dims{encodeFloat(0)})
    s.setContents([&](ArrayRef<int64_t>) { return element->front(); });
  return result;
}

static LogicalResult inferFloatRange(RangeOp op, Inference &s, Type type) {
  SmallVector<double> x;
  for (Value operand : op->getOperands())
    if (std::optional<Dims> contents = s.get(operand).contents)
      x.push_back(decodeFloat(contents->front()));
  if (x.size() < 3)
    return s.setResult({s.createExtent()}, type);
  double count = (x[1] - x[0]) / x[2];
  if (!type.isF64())
    count = static_cast<float>(x[1] - x[0]) / static_cast<float>(x[2]);
  if (x[2] == 0 || !(count <= maxExtent))
    return s.error() << "the range from " << x[0] << " to " << x[1] << " by "
                     << x[2] << " has no end";
  return s.setResult({static_cast<int64_t>(std::ceil(std::max(count, 0.0)))},
                     type);
}

static LogicalResult inferRange(RangeOp op, Inference &s) {
  s.requireOneElement(op.getStart(), "start");
  s.requireOneElement(op.getLimit(), "limit");
  s.requireOneElement(op.getDelta(), "delta");
  if (s.hasFailed())
    return failure();
  Type type = s.get(op.getStart()).elementType;
  if (isa<FloatType>(type))
    return inferFloatRange(op, s, type);

  Dim start = s.getInteger(op.getStart(), "start");
  Dim limit = s.getInteger(op.getLimit(), "limit");
  Dim delta = s.getInteger(op.getDelta(), "delta");
  s.require(delta != 0, "delta is 0, expected any other number");
  Dim distance = select(delta > 0, limit - start, start - limit);
  Dim count = ceilDiv(max(distance, 0), select(delta > 0, delta, -delta));
  LogicalResult result = s.setResult({count}, type);
  s.setContents(
      [&](ArrayRef<int64_t> index) { return start + delta * index[0]; });
  return result;
}

void onnxcc::populateGeneratorRules(ShapeRules &rules) {
  rules.add<ConstantOfShapeOp, inferConstantOfShape>();
  rules.add<RangeOp, inferRange>();
  rules.add<ShapeOp, inferShape>();
  rules.add<SizeOp, inferSize>();
}
