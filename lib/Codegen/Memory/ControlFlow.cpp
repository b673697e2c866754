//===- ControlFlow.cpp - Tensors that control flow carries ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Control flow carries a tensor as a reference to a row-major block, followed
// by its dynamic extents. No other live tensor shares that block, so whoever
// receives it may overwrite it or append to it.
//
//===----------------------------------------------------------------------===//

#include "Bufferizer.h"

#include "onnxcc/Dialect/Runtime/Runtime.h"

using namespace mlir;
using namespace onnxcc;

SmallVector<Type> Bufferizer::getCarriedTypes(TypeRange types) {
  SmallVector<Type> carried;
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    Builder b(type.getContext());
    carried.push_back(tensor ? getFlatType(b.getI8Type()) : type);
    if (tensor)
      carried.append(tensor.getNumDynamicDims(), b.getIndexType());
  }
  return carried;
}

void Bufferizer::passOn(OpOperand &operand, SmallVectorImpl<Value> &passed) {
  Value value = operand.get();
  if (!isa<TensorType>(value.getType()))
    return passed.push_back(scalars.lookup(value));

  Location loc = value.getLoc();
  // A strand owns only blocks of its own heap.
  std::optional<View> reused =
      isa<runtime::StrandsOp>(b.getInsertionBlock()->getParentOp())
          ? std::nullopt
          : storage.findReusable(operand);
  View view = reused && reused->offset == 0
                  ? *reused
                  : storage.allocate(loc, getElementTypeOrSelf(value),
                                     readExtents(value));
  write(value, view);
  // A block from outside is released there, whichever branch runs.
  if (view.bytes.getParentBlock() != b.getInsertionBlock())
    runtime::RetainOp::create(b, loc, view.bytes);
  passed.push_back(view.bytes);
  for (auto [extent, declared] :
       llvm::zip_equal(view.extents, getDeclaredShape(value)))
    if (ShapedType::isDynamic(declared))
      passed.push_back(extent.materialize(b, loc));
}

void Bufferizer::receive(ValueRange originals, ValueRange received) {
  auto next = received.begin();
  for (Value original : originals) {
    Value first = *next++;
    if (!isa<TensorType>(original.getType())) {
      scalars.map(original, first);
      continue;
    }
    Polys extents;
    for (int64_t declared : getDeclaredShape(original))
      extents.push_back(
          ShapedType::isDynamic(declared) ? Poly::variable(*next++) : declared);
    storage.define(
        original,
        View::getRowMajor(first, getElementTypeOrSelf(original), extents));
  }
}

Operation *Bufferizer::startControlFlow(Operation *op) {
  OperationState state(op->getLoc(), op->getName());
  for (OpOperand &operand : op->getOpOperands())
    passOn(operand, state.operands);
  state.addTypes(getCarriedTypes(op->getResultTypes()));
  state.addAttributes(op->getAttrs());
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  return b.create(state);
}

LogicalResult Bufferizer::convertControlFlow(Operation *op) {
  if (paired.contains(op))
    return success();
  if (Operation *first = op->getPrevNode(); paired.contains(first))
    return convertStrands(first, op);
  Operation *rebuilt = startControlFlow(op);
  receive(op->getResults(), rebuilt->getResults());
  return convertRegions(op, rebuilt);
}

LogicalResult Bufferizer::convertRegions(Operation *op, Operation *rebuilt) {
  OpBuilder::InsertionGuard guard(b);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), rebuilt->getRegions())) {
    if (from.empty())
      continue;
    SmallVector<Type> types = getCarriedTypes(from.getArgumentTypes());
    Block *block =
        b.createBlock(&to, {}, types, SmallVector(types.size(), op->getLoc()));
    receive(from.getArguments(), block->getArguments());
    if (failed(convertBlock(from.front())))
      return failure();
  }
  return success();
}

void Bufferizer::insertReleases(Block &block) {
  Type bytes =
      getFlatType(IntegerType::get(block.getParent()->getContext(), 8));
  SmallVector<Value> owned(block.getArguments());
  for (Operation &op : block)
    if (isa<runtime::AllocateOp, runtime::GrowOp>(op) ||
        op.getNumRegions() != 0)
      llvm::append_range(owned, op.getResults());

  SmallVector<std::pair<Value, Operation *>> releases;
  for (Value buffer : owned) {
    auto takesReference = [&](Operation *user) {
      return user->getBlock() == &block && isControlFlow(user);
    };
    if (buffer.getType() != bytes ||
        llvm::any_of(buffer.getUsers(), takesReference))
      continue;
    Operation *last = buffer.getDefiningOp();
    SmallVector<Operation *> users(buffer.getUsers());
    while (!users.empty()) {
      Operation *user = users.pop_back_val();
      if (isa<memref::ViewOp>(user))
        llvm::append_range(users, user->getUsers());
      user = block.findAncestorOpInBlock(*user);
      if (!last || last->isBeforeInBlock(user))
        last = user;
    }
    releases.emplace_back(buffer, last);
  }
  for (auto [buffer, last] : releases) {
    auto b = OpBuilder::atBlockBegin(&block);
    if (last)
      b.setInsertionPointAfter(last);
    runtime::ReleaseOp::create(b, buffer.getLoc(), buffer);
  }
}
