//===- Lowering.cpp - Operands, results and checks of the op at hand ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Constants.h"
#include "onnxcc/Support/Locations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_linalg;

Lowering::Lowering(ShapeAnalysis &analysis, Operation *function)
    : b(function->getLoc(), function->getContext()), analysis(analysis),
      halves(function) {
  // The rule of an op with regions looks at them before they are lowered.
  analysis.inferBlock = [&analysis](Block &block) {
    return success(
        llvm::all_of(block.without_terminator(), [&](Operation &inner) {
          analysis.forget(&inner);
          return isa<onnx::NoneOp, onnx::ConstantOp>(inner) ||
                 succeeded(Inference(analysis, &inner).run());
        }));
  };
}

SmallVector<Value> onnxcc::to_linalg::getValues(Scalars scalars) {
  return llvm::map_to_vector(scalars, std::mem_fn(&Scalar::getValue));
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

int64_t Lowering::getNumber(StringRef text) {
  auto [entry, isNew] = stringNumbers.try_emplace(text, strings.size());
  if (isNew)
    strings.push_back(entry->getKey());
  return entry->second;
}

Value Lowering::createStored(ElementsAttr attr) {
  ShapedType type = attr.getShapedType();
  ShapedType storage = type.clone(getStorageType(type.getElementType()));
  if (auto texts = dyn_cast<DenseStringElementsAttr>(attr)) {
    SmallVector<int64_t> numbers;
    for (StringRef text : texts.getValues<StringRef>())
      numbers.push_back(getNumber(text));
    attr = DenseElementsAttr::get(storage, ArrayRef(numbers));
  } else if (storage != type)
    attr = reinterpretConstant(attr, storage);
  return arith::ConstantOp::create(b, b.getLoc(), cast<TypedAttr>(attr));
}

Tensor Lowering::getConstant(ElementsAttr attr) {
  Hoisted hoisted(*this);
  return {createStored(attr), Shape(attr.getShapedType().getShape()),
          attr.getElementType()};
}

Facts Lowering::getFacts(Value value) {
  if (!isa<RankedTensorType>(value.getType()))
    return {{}, b.getI64Type(), std::nullopt};
  Facts facts = analysis.get(value);
  if (halves.isWide(value))
    facts.elementType = b.getF32Type();
  return facts;
}

/// The element type in which the op at hand takes `operand`.
Type Lowering::getOperandType(Value operand) {
  auto tensor = dyn_cast<RankedTensorType>(operand.getType());
  if (!tensor)
    return b.getI64Type();
  Type type = tensor.getElementType();
  return onnx::isHalf(type) && op && halves.readsWide(op) ? b.getF32Type()
                                                          : type;
}

Value Lowering::createFromContents(const Facts &facts) {
  if (ElementsAttr attr = facts.getConstant())
    return createStored(attr);
  SmallVector<Value> elements;
  for (Dim element : *facts.contents)
    elements.push_back(index(element).to(facts.elementType).getValue());
  return tensor::FromElementsOp::create(
      b, b.getLoc(),
      getTensorType(facts.shape, getStorageType(facts.elementType)), elements);
}

Tensor Lowering::get(Value operand) {
  Hoisted hoisted(*this);
  Tensor tensor = getStored(operand);
  if (!tensor || tensor.type == getOperandType(operand))
    return tensor;
  // Within a body, the conversion is built in front of the body's op.
  llvm::SaveAndRestore notInBody(outside, {});
  return convert(tensor, getOperandType(operand));
}

Tensor Lowering::getStored(Value operand) {
  if (!isPresent(operand))
    return {};
  Hoisted hoisted(*this);
  Facts facts = getFacts(operand);
  if (!values.count(operand))
    bind(operand, createFromContents(facts));
  // Checks since its definition may have made extents static.
  return wrap(values.lookup(operand), facts.shape, facts.elementType);
}

Tensor Lowering::getWidened(Value operand) {
  Tensor tensor = getStored(operand);
  return tensor ? convert(tensor, getComputeType(tensor.type)) : tensor;
}

Scalar Lowering::getElement(Value operand, int64_t position) {
  Tensor tensor = getStored(operand);
  SmallVector<Scalar> indices(tensor.rank());
  Scalar rest = index(position);
  for (int64_t axis = tensor.rank() - 1; axis >= 0; --axis) {
    Scalar extent = index(tensor.shape[axis]);
    indices[axis] = axis == 0 || position == 0 ? rest : rest % extent;
    rest = position == 0 ? rest : rest / extent;
  }
  return extract(tensor, indices);
}

Scalar Lowering::getScalar(Value operand, int64_t position) {
  Facts facts = getFacts(operand);
  if (!facts.contents) {
    Hoisted hoisted(*this);
    return getElement(operand, position).to(getOperandType(operand));
  }
  Dim element = (*facts.contents)[position];
  if (isa<FloatType>(facts.elementType))
    return constant(decodeFloat(element), getOperandType(operand));
  if (element.isConstant())
    return constant(element.getConstant(), facts.elementType);
  return index(element).to(facts.elementType);
}

//===----------------------------------------------------------------------===//
// Results and checks
//===----------------------------------------------------------------------===//

Shape Lowering::getResultShape(unsigned result) {
  return getFacts(op->getResult(result)).shape;
}

Type Lowering::getResultType(unsigned result) {
  return getFacts(op->getResult(result)).elementType;
}

void Lowering::setResult(const Tensor &tensor, unsigned result) {
  if (!hasResult(result))
    return;
  Tensor converted = convert(tensor, getResultType(result));
  bind(op->getResult(result), reshape(converted, getResultShape(result)).value);
}

void Lowering::check(Scalar condition, const Twine &message, Scalars values) {
  if (condition.getConstant() == 1)
    return;
  kernel::CheckOp::create(b, b.getLoc(), condition.getValue(),
                          formatCheck(op->getLoc(), message),
                          getValues(values));
}

void Lowering::checkRequirements() {
  // A requirement is computed as it was stated: simplifying it would apply
  // the assumption that it holds.
  llvm::erase_if(inference->requirements, [&](const Requirement &required) {
    DenseSet<const Atom *> visited;
    auto isReady = [&](Dim dim) { return isDefined(dim, visited); };
    if (!isReady(required.condition.value) ||
        !llvm::all_of(required.values, isReady))
      return false;
    SmallVector<Scalar> shown;
    for (Dim dim : required.values)
      shown.push_back(compute(dim));
    check(computeTruth(required.condition.value), required.message, shown);
    return true;
  });
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

LogicalResult Lowering::lowerOp(Operation *next) {
  analysis.forget(next);
  Inference rule(analysis, next);
  llvm::SaveAndRestore savedOp(op, next);
  llvm::SaveAndRestore savedInference(inference, &rule);
  b.setLoc(op->getLoc());
  if (isa<onnx::NoneOp>(op))
    return success();
  auto constant = dyn_cast<onnx::ConstantOp>(op);
  if (!constant && failed(rule.run()))
    return failure();
  if (constant) {
    if (!isa<DenseElementsAttr>(constant.getValue()) &&
        failed(ConstantData::get(constant.getValue())))
      return error() << "the constant's data is missing";
    bind(constant, createStored(constant.getValue()));
    return success();
  }
  checkRequirements();

  // Results with known contents are built where they are used.
  bool needsWork = op->getNumRegions() != 0 || !rule.requirements.empty();
  for (Value result : llvm::make_filter_range(op->getResults(), isPresent)) {
    Facts facts = getFacts(result);
    DenseSet<const Atom *> visited;
    if (product(facts.shape).is(0) && llvm::all_of(facts.shape, [&](Dim dim) {
          return isDefined(dim, visited);
        }))
      bind(result, empty(facts.shape, facts.elementType).value);
    else
      needsWork |= !facts.contents;
  }
  if (!needsWork)
    return success();
  Lowerings::Function lower =
      getLowerings().lookup(op->getName().getStringRef());
  if (!lower)
    return error() << "the operator is not supported";
  lower(op, *this);
  if (rule.hasFailed())
    return failure();
  checkRequirements();
  assert(rule.requirements.empty() &&
         "the lowering defines the extents that the rule creates");
  return success();
}

LogicalResult Lowering::lowerBlock(Block &block) {
  for (Operation &next : block.without_terminator())
    if (failed(lowerOp(&next)))
      return failure();
  return success();
}
