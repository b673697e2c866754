//===- Closure.cpp - What an outlined region takes along ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Closure.h"
#include "Conventions.h"

#include "onnxcc/Dialect/Runtime/Runtime.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace onnxcc::to_llvm;

Closure::Closure(Operation *op, const LLVMTypeConverter &converter) : op(op) {
  fields.insert_range(op->getResults());
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    if (!isa<runtime::ScratchOp>(use->getOwner()))
      capture(use->get());
  });
  SmallVector<Type> types;
  for (Value value : fields)
    types.push_back(isBareBuffer(value.getType())
                        ? LLVM::LLVMPointerType::get(op->getContext())
                        : converter.convertType(value.getType()));
  type = LLVM::LLVMStructType::getLiteral(op->getContext(), types);
}

void Closure::capture(Value value) {
  // Repeating a view keeps its constant strides in sight, and leaves only a
  // pointer to pass.
  Operation *source = value.getDefiningOp();
  if (!source || !(source->hasTrait<OpTrait::ConstantLike>() ||
                   isa<memref::ReinterpretCastOp, memref::CastOp>(source))) {
    fields.insert(value);
    return;
  }
  for (Value operand : source->getOperands())
    capture(operand);
  copied.insert(source);
}

Value Closure::getField(ImplicitLocOpBuilder &b, Value closure,
                        unsigned index) const {
  return LLVM::GEPOp::create(
      b, closure.getType(), type, closure,
      ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(index)});
}

Value Closure::load(ImplicitLocOpBuilder &b, Value closure,
                    unsigned index) const {
  Value field = LLVM::LoadOp::create(b, type.getBody()[index],
                                     getField(b, closure, index));
  return bridge(b, field, fields[index].getType());
}

void Closure::store(ImplicitLocOpBuilder &b, Value closure, unsigned index,
                    Value value) const {
  Value field = getField(b, closure, index);
  LLVM::StoreOp::create(b, bridge(b, value, type.getBody()[index]), field);
}

Value Closure::create(ImplicitLocOpBuilder &b) const {
  b.setInsertionPointToStart(&op->getParentOfType<func::FuncOp>().front());
  Value one = LLVM::ConstantOp::create(b, b.getI64IntegerAttr(1));
  Value closure = LLVM::AllocaOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext()), type, one);
  b.setInsertionPoint(op);
  for (unsigned index = op->getNumResults(); index < fields.size(); ++index)
    store(b, closure, index, fields[index]);
  return closure;
}

void Closure::moveInto(func::FuncOp function, Region &region,
                       unsigned firstResult) const {
  Block *body = function.addEntryBlock();
  auto b = ImplicitLocOpBuilder::atBlockBegin(op->getLoc(), body);
  Value closure = body->getArgument(0);
  IRMapping mapping;
  mapping.map(region.getArguments(), body->getArguments().drop_front());
  for (unsigned index = op->getNumResults(); index < fields.size(); ++index)
    mapping.map(fields[index], load(b, closure, index));
  for (Operation *source : copied)
    b.clone(*source, mapping);

  body->getOperations().splice(body->end(), region.front().getOperations());
  Operation *end = &body->back();
  b.setInsertionPoint(end);
  for (Value result : end->getOperands())
    store(b, closure, firstResult++, result);
  func::ReturnOp::create(b);
  end->erase();
  function.walk([&](Operation *inner) {
    for (OpOperand &operand : inner->getOpOperands())
      if (Value mapped = mapping.lookupOrNull(operand.get()))
        operand.set(mapped);
  });
}
