//===- Verifiers.cpp - What the constraints in ODS cannot say -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Dialect/ONNX/Ops/ControlFlow.h"
#include "onnxcc/Support/Shapes.h"
#include "onnxcc/Support/Text.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

static LogicalResult verifyYields(Operation *op) {
  for (Region &region : op->getRegions())
    if (region.front().empty() || !isa<YieldOp>(region.front().back()))
      return op->emitOpError() << "region #" << region.getRegionNumber()
                               << " must end with onnx.yield";
  return success();
}

LogicalResult NodeOp::verify() {
  if (getRegionNames().size() != getNumRegions())
    return emitOpError() << "has " << getNumRegions() << " graphs and "
                         << getRegionNames().size() << " names for them";
  return verifyYields(*this);
}

LogicalResult ConstantOp::verify() {
  if (!isa<DenseElementsAttr, DenseResourceElementsAttr>(getValue()))
    return emitOpError() << "must be `dense` or `dense_resource`";
  if (!isWithinLimits(getType().getShape()))
    return emitOpError() << "has more than " << maxRank << " axes or 2^"
                         << llvm::Log2_64(maxExtent) << " elements";
  if (!isValueType(getType()))
    return emitOpError() << "has type " << getType()
                         << ", which the standard lacks";
  return success();
}

LogicalResult YieldOp::verify() {
  Operation *parent = (*this)->getParentOp();
  if (!parent || parent->getDialect() != (*this)->getDialect())
    return emitOpError() << "must end a subgraph of an ONNX op";
  return success();
}

static LogicalResult verifyTypes(Operation *op, const Twine &what,
                                 TypeRange found, TypeRange expected) {
  if (found.size() != expected.size())
    return op->emitOpError() << "has " << found.size() << " " << what
                             << "s, expected " << expected.size();
  for (auto [index, a, b] : llvm::enumerate(found, expected))
    if (!(isValueType(a) || isa<UnknownType>(a)) || !areCompatible(a, b))
      return op->emitOpError() << what << " #" << index << " has type " << a
                               << ", expected " << b;
  return success();
}

static LogicalResult verifyOneElement(Operation *op, Value operand,
                                      StringRef name) {
  auto type = dyn_cast<RankedTensorType>(operand.getType());
  if (type && llvm::any_of(type.getShape(), [](int64_t extent) {
        return extent != 1 && !ShapedType::isDynamic(extent);
      }))
    return op->emitOpError()
           << name << " has type " << type << ", expected one element";
  return success();
}

static LogicalResult verifyIf(IfOp op) {
  for (Region &branch : op->getRegions())
    if (failed(
            verifyTypes(op, "branch input", branch.getArgumentTypes(), {})) ||
        failed(verifyTypes(op, "branch output",
                           branch.front().back().getOperandTypes(),
                           op.getResultTypes())))
      return failure();
  return verifyOneElement(op, op.getCond(), "cond");
}

static LogicalResult verifyLoop(LoopOp op) {
  size_t numCarried = op.getVInitial().size();
  if (op.getNumResults() < numCarried)
    return op.emitOpError() << "has " << op.getNumResults()
                            << " results, expected at least " << numCarried;
  Builder b(op);
  Type truth = RankedTensorType::get({}, b.getI1Type());
  TypeRange results = op.getResultTypes(),
            carried = results.take_front(numCarried);
  SmallVector<Type> inputs = {RankedTensorType::get({}, b.getI64Type()), truth};
  SmallVector<Type> outputs = {truth};
  llvm::append_range(inputs, carried);
  llvm::append_range(outputs, carried);
  for (Type stack : results.drop_front(numCarried)) {
    auto ranked = dyn_cast<RankedTensorType>(stack);
    if (isInferred(stack) && (!ranked || ranked.getRank() == 0))
      return op.emitOpError() << "a scan output has type " << stack
                              << ", expected a tensor with an axis";
    outputs.push_back(ranked ? ranked.clone(ranked.getShape().drop_front())
                             : stack);
  }
  Block &body = op.getBody().front();
  return failure(
      failed(verifyOneElement(op, op.getM(), "M")) ||
      failed(verifyOneElement(op, op.getCond(), "cond")) ||
      failed(verifyTypes(op, "carried value", op.getVInitial().getTypes(),
                         carried)) ||
      failed(verifyTypes(op, "body input", body.getArgumentTypes(), inputs)) ||
      failed(verifyTypes(op, "body output", body.back().getOperandTypes(),
                         outputs)));
}

LogicalResult onnx::verifyTypedOperator(Operation *op) {
  for (NamedAttribute attr : op->getAttrs())
    if (!attr.getName().strref().contains('.') &&
        !llvm::is_contained(op->getName().getAttributeNames(), attr.getName()))
      return op->emitOpError()
             << "has no attribute " << quote(attr.getName().strref());
  if (failed(verifyYields(op)))
    return failure();
  if (op->getName().stripDialect() == "Identity")
    return verifyTypes(op, "result", op->getResultTypes(),
                       op->getOperandTypes());
  // Their shape rules need the facts of the whole function.
  if (auto branch = dyn_cast<IfOp>(op))
    return verifyIf(branch);
  if (auto loop = dyn_cast<LoopOp>(op))
    return verifyLoop(loop);
  const auto *rules = op->getDialect()->getRegisteredInterface<ShapeVerifier>();
  return rules ? rules->verify(op) : success();
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

template <typename Item> static bool isListOf(Attribute attr) {
  auto list = dyn_cast<ArrayAttr>(attr);
  return list && llvm::all_of(list, llvm::IsaPred<Item>);
}

static LogicalResult expect(bool holds, Operation *op, NamedAttribute attr,
                            StringRef expected) {
  if (holds)
    return success();
  return op->emitOpError() << "attribute " << attr.getName() << " must be "
                           << expected;
}

static LogicalResult refuse(Operation *op, NamedAttribute attr,
                            StringRef place) {
  return op->emitOpError() << "has the attribute "
                           << quote(attr.getName().strref())
                           << ", which the dialect does not define for "
                           << place;
}

LogicalResult ONNXDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  StringRef name = attr.getName();
  Attribute value = attr.getValue();
  bool isFunction = isa<FunctionOpInterface>(op);
  if (name == "onnx.properties" && isa<ModuleOp>(op))
    return expect(isListOf<StringAttr>(value) &&
                      cast<ArrayAttr>(value).size() % 2 == 0,
                  op, attr, "a list of keys and values, all strings");
  if (isFunction && llvm::is_contained(
                        {"onnx.domain", "onnx.op_type", "onnx.overload"}, name))
    return expect(isa<StringAttr>(value), op, attr, "a string");
  if (name == "onnx.defaults" && isFunction)
    return expect(isa<DictionaryAttr>(value), op, attr, "a dictionary");
  if (name == "onnx.problem" && isa<NodeOp>(op))
    return expect(isa<StringAttr>(value), op, attr, "a string");
  if ((name == "onnx.hints" && op->getDialect() == this) ||
      (name == "onnx.argument_hints" && isa<YieldOp>(op)))
    return expect(isListOf<TypeAttr>(value), op, attr, "a list of types");
  if (name == "onnx.varying" && isa<LoopOp>(op))
    return expect(isListOf<DenseI64ArrayAttr>(value), op, attr,
                  "a list of arrays of axes");
  if ((name == checkedAttrName && op->hasTrait<TypedOperator>()) ||
      (isFunction && (name == assumesAttrName || name == generalAttrName)))
    return expect(isa<UnitAttr>(value), op, attr, "a unit");
  return refuse(op, attr, "this op");
}

static LogicalResult verifySignature(Operation *op, NamedAttribute attr) {
  StringRef name = attr.getName();
  Attribute value = attr.getValue();
  if (name == "onnx.name")
    return expect(isa<StringAttr>(value), op, attr, "a string");
  if (name == "onnx.dims")
    return expect(isListOf<StringAttr>(value), op, attr, "a list of strings");
  if (name == "onnx.type" || name == "onnx.hint")
    return expect(isa<TypeAttr>(value), op, attr, "a type");
  if (name == takesListAttrName)
    return expect(isa<UnitAttr>(value), op, attr, "a unit");
  return refuse(op, attr, "an input or an output");
}

LogicalResult ONNXDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                    unsigned,
                                                    NamedAttribute attr) {
  return verifySignature(op, attr);
}

LogicalResult ONNXDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                       unsigned,
                                                       NamedAttribute attr) {
  return verifySignature(op, attr);
}
