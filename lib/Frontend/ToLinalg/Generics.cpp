//===- Generics.cpp - Maps and reductions as linalg.generic ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::to_linalg;

Access::Access(const Tensor &tensor) : tensor(tensor) {
  for (int64_t axis = 0; axis < tensor.rank(); ++axis)
    indices.push_back(getAffineDimExpr(axis, tensor.type.getContext()));
}

Indices Lowering::loops(int64_t first, int64_t count) {
  Indices indices;
  for (int64_t i = first; i < first + count; ++i)
    indices.push_back(loop(i));
  return indices;
}

Scalar Lowering::position(int64_t loop) {
  return {b, linalg::IndexOp::create(b, b.getLoc(), loop), b.getIndexType()};
}

SmallVector<Scalar> Lowering::positions(int64_t first, int64_t count) {
  SmallVector<Scalar> result;
  for (int64_t i = first; i < first + count; ++i)
    result.push_back(position(i));
  return result;
}

Scalar Lowering::extract(const Tensor &tensor, Scalars indices) {
  SmallVector<Value> at;
  for (const Scalar &i : indices)
    at.push_back(constant(i, b.getIndexType()).getValue());
  return {b, tensor::ExtractOp::create(b, b.getLoc(), tensor.value, at),
          tensor.type};
}

static Scalar getIdentity(Combiner combiner, Scalar zero) {
  if (combiner == Combiner::Min)
    return zero.highest();
  if (combiner == Combiner::Max)
    return zero.lowest();
  return combiner == Combiner::Sum ? zero : zero.like(1);
}

static Scalar combine(Combiner combiner, Scalar total, Scalar term) {
  // The first operand is tested for NaN, which should not wait for the total.
  if (combiner == Combiner::Min)
    return min(term, total);
  if (combiner == Combiner::Max)
    return max(term, total);
  return combiner == Combiner::Sum ? total + term : total * term;
}

Tensor Lowering::createGeneric(ArrayRef<Dim> shape, ArrayRef<Dim> window,
                               ArrayRef<Access> inputs,
                               std::optional<Combiner> combiner, Body body) {
  // The body comes first, as it decides the element type.
  Location loc = b.getLoc();
  Region region;
  Type type;
  {
    InBody inBody(*this);
    Block *block = b.createBlock(&region);
    SmallVector<Scalar> x;
    for (const Access &input : inputs)
      x.emplace_back(b,
                     block->addArgument(getStorageType(input.tensor.type), loc),
                     input.tensor.type);
    Scalar result = body ? body(x) : x.front();
    type = result.getType();
    Scalar total(b, block->addArgument(getStorageType(type), loc), type);
    if (combiner)
      result = combine(*combiner, total, result);
    linalg::YieldOp::create(b, loc, result.getValue());
  }

  Tensor result = empty(shape, type);
  if (product(shape).is(0))
    return result;
  if (combiner) {
    Scalar identity = getIdentity(*combiner, constant(0, type));
    if (product(window).is(0))
      return fill(shape, identity);
    result.value =
        linalg::FillOp::create(b, loc, identity.getValue(), result.value)
            .getResult(0);
  }

  auto rank = static_cast<int64_t>(shape.size());
  SmallVector<Access> operands(inputs);
  // An empty tensor gives their extents to the loops that no axis follows.
  Indices unbounded;
  Dims extents;
  for (auto [i, extent] : llvm::enumerate(window)) {
    AffineExpr along = loop(rank + static_cast<int64_t>(i));
    if (llvm::any_of(inputs, [&](const Access &input) {
          return llvm::is_contained(input.indices, along);
        }))
      continue;
    unbounded.push_back(along);
    extents.push_back(extent);
  }
  if (!unbounded.empty()) {
    operands.emplace_back(empty(extents, type), unbounded);
    region.insertArgument(inputs.size(), getStorageType(type), loc);
  }
  operands.emplace_back(result);

  SmallVector<utils::IteratorType> kinds(rank, utils::IteratorType::parallel);
  kinds.append(window.size(), utils::IteratorType::reduction);
  SmallVector<AffineMap> maps;
  SmallVector<Value> tensors;
  for (const Access &operand : operands) {
    maps.push_back(
        AffineMap::get(kinds.size(), 0, operand.indices, b.getContext()));
    tensors.push_back(operand.tensor.value);
  }
  tensors.pop_back();
  auto generic = linalg::GenericOp::create(b, loc, result.value.getType(),
                                           tensors, result.value, maps, kinds);
  generic.getRegion().takeBody(region);
  result.value = generic.getResult(0);
  return result;
}

Tensor Lowering::map(ArrayRef<Dim> shape, ArrayRef<Access> inputs, Body body) {
  return createGeneric(shape, {}, inputs, std::nullopt, body);
}

Tensor Lowering::reduce(ArrayRef<Dim> shape, ArrayRef<Dim> window,
                        ArrayRef<Access> inputs, Combiner combiner, Body term) {
  if (!product(window).is(1))
    return createGeneric(shape, window, inputs, combiner, term);

  // One term is its own sum.
  auto rank = static_cast<int64_t>(shape.size());
  Indices kept = loops(0, rank);
  kept.append(window.size(), b.getAffineConstantExpr(0));
  SmallVector<Access> terms(inputs);
  for (Access &access : terms)
    for (AffineExpr &index : access.indices)
      index = index.replaceDims(kept);
  Tensor result = map(shape, terms, term);
  result.value.getDefiningOp()->walk([&](linalg::IndexOp op) {
    if (op.getDim() < shape.size())
      return;
    OpBuilder builder(op);
    op.replaceAllUsesWith(
        builder.create<arith::ConstantIndexOp>(op.getLoc(), 0).getResult());
    op.erase();
  });
  return result;
}

Tensor Lowering::fill(ArrayRef<Dim> shape, Scalar element) {
  return map(shape, {}, [&](Scalars) { return element; });
}

Tensor Lowering::convert(const Tensor &tensor, Type type) {
  if (tensor.type == type)
    return tensor;
  return map(tensor.shape, {tensor}, [&](Scalars x) { return x[0].to(type); });
}

Access Lowering::broadcast(const Tensor &tensor, ArrayRef<Dim> shape) {
  int64_t first = static_cast<int64_t>(shape.size()) - tensor.rank();
  Shape expanded = tensor.shape;
  Indices indices = loops(first, tensor.rank());
  SmallVector<int64_t> undecided;
  for (int64_t axis = 0; axis < tensor.rank(); ++axis) {
    Dim extent = tensor.shape[axis], wanted = shape[first + axis];
    if (isSame(extent, wanted) || (extent == 1).isFalse())
      continue;
    if (extent.is(1)) {
      indices[axis] = b.getAffineConstantExpr(0);
      continue;
    }
    undecided.push_back(axis);
    expanded[axis] = wanted;
  }
  if (undecided.empty())
    return {tensor, indices};
  // Whether these axes repeat their element is known only at run time.
  Tensor copy = map(expanded, {}, [&](Scalars) {
    SmallVector<Scalar> at = positions(0, tensor.rank());
    for (int64_t axis : undecided)
      at[axis] = at[axis] * index((tensor.shape[axis] != 1).value);
    return extract(tensor, at);
  });
  return {copy, indices};
}
