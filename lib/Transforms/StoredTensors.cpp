//===- StoredTensors.cpp - Tensors and the forms they are stored in -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StoredTensors.h"

#include "onnxcc/Dialect/Kernel/Extents.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/Kernel/Structure.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;

static Order getAllAxes(Value tensor) {
  return Order(llvm::to_vector(
      llvm::seq<unsigned>(cast<ShapedType>(tensor.getType()).getRank())));
}

static Order dropUnitAxes(Value tensor, Order order) {
  auto type = cast<ShapedType>(tensor.getType());
  llvm::erase_if(order,
                 [&](unsigned axis) { return type.getDimSize(axis) == 1; });
  return order;
}

Order onnxcc::getNonUnitAxes(Value tensor) {
  return dropUnitAxes(tensor, getAllAxes(tensor));
}

/// Groups the positions of `all` so that each group has one of `kept`.
static SmallVector<ReassociationIndices> groupUnitAxes(const Order &all,
                                                       const Order &kept) {
  SmallVector<ReassociationIndices> groups(kept.size());
  size_t group = 0;
  for (size_t position = 0; position < all.size() && !kept.empty();
       ++position) {
    groups[group].push_back(position);
    if (all[position] == kept[group] && group + 1 < kept.size())
      ++group;
  }
  return groups;
}

static OpBuilder getBuilderAfter(Value value) {
  OpBuilder b(value.getContext());
  b.setInsertionPointAfterValue(value);
  return b;
}

static Value createTranspose(Value source, const Order &from, const Order &to) {
  OpBuilder b = getBuilderAfter(source);
  Location loc = source.getLoc();
  SmallVector<OpFoldResult> extents;
  for (unsigned axis : to)
    extents.push_back(
        createExtent(b, source, llvm::find(from, axis) - from.begin()));
  Order loops;
  for (unsigned axis : from)
    loops.push_back(llvm::find(to, axis) - to.begin());
  Value empty =
      tensor::EmptyOp::create(b, loc, extents, getElementTypeOrSelf(source));
  return linalg::GenericOp::create(
             b, loc, empty.getType(), source, empty,
             ArrayRef{
                 AffineMap::getPermutationMap(ArrayRef(loops), b.getContext()),
                 b.getMultiDimIdentityMap(to.size())},
             SmallVector(to.size(), utils::IteratorType::parallel),
             [](OpBuilder &b, Location loc, ValueRange elements) {
               linalg::YieldOp::create(b, loc, elements[0]);
             })
      .getResult(0);
}

static Value addUnitAxes(Value source, const Order &from, const Order &to) {
  OpBuilder b = getBuilderAfter(source);
  SmallVector<OpFoldResult> extents;
  unsigned next = 0;
  for (unsigned axis : to)
    extents.push_back(llvm::is_contained(from, axis)
                          ? createExtent(b, source, next++)
                          : b.getIndexAttr(1));
  auto type = RankedTensorType::get(decomposeMixedValues(extents).first,
                                    getElementTypeOrSelf(source));
  return tensor::ExpandShapeOp::create(b, source.getLoc(), type, source,
                                       groupUnitAxes(to, from), extents);
}

void StoredTensors::set(Value original, Value stored, const Order &order) {
  Forms &entry = forms[original];
  entry.order = dropUnitAxes(original, order);
  entry.byOrder[order] = stored;
  if (entry.order == order)
    return;
  OpBuilder b = getBuilderAfter(stored);
  entry.byOrder[entry.order] = tensor::CollapseShapeOp::create(
      b, stored.getLoc(), stored, groupUnitAxes(order, entry.order));
}

Order StoredTensors::getOrder(Value original) const {
  auto entry = forms.find(original);
  return entry == forms.end() ? getNonUnitAxes(original) : entry->second.order;
}

Order StoredTensors::getOrder(tensor::ExtractOp extract) const {
  Value tensor = extract.getTensor();
  Order order = getOrder(tensor);
  auto isLoop = [&](unsigned axis) {
    return extract.getIndices()[axis].getDefiningOp<linalg::IndexOp>() !=
           nullptr;
  };
  if (order.size() == 2 &&
      tensor.getParentBlock() != extract->getParentOp()->getBlock() &&
      isLoop(order[0]) && !isLoop(order[1]) && order[0] > order[1])
    std::swap(order[0], order[1]);
  return order;
}

Value StoredTensors::get(Value original, const Order &order) {
  if (auto empty = original.getDefiningOp<tensor::EmptyOp>()) {
    OpBuilder b(empty);
    SmallVector<OpFoldResult> extents;
    for (unsigned axis : order)
      extents.push_back(empty.getMixedSizes()[axis]);
    return tensor::EmptyOp::create(b, empty.getLoc(), extents,
                                   getElementTypeOrSelf(original));
  }
  if (auto fill = original.getDefiningOp<linalg::FillOp>()) {
    OpBuilder b(fill);
    return linalg::FillOp::create(b, fill.getLoc(), fill.value(),
                                  get(fill.output(), order))
        .getResult(0);
  }

  if (!forms.contains(original))
    set(original, original, getAllAxes(original));
  Forms &entry = forms[original];
  Order nonUnit = dropUnitAxes(original, order);
  Value &permuted = entry.byOrder[nonUnit];
  if (!permuted)
    permuted =
        createTranspose(entry.byOrder[entry.order], entry.order, nonUnit);
  Value &result = entry.byOrder[order];
  if (!result)
    result = addUnitAxes(permuted, nonUnit, order);
  return result;
}

Value StoredTensors::getWhole(Value original) {
  return forms.contains(original) ? get(original, getAllAxes(original))
                                  : original;
}

/// Whether `tensor` is a constant, or only a rearrangement of one.
static bool isWeight(Value tensor) {
  while (isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return isa_and_nonnull<arith::ConstantOp, kernel::DequantizeOp>(
      tensor.getDefiningOp());
}

bool StoredTensors::isConstant(Value original) const {
  auto entry = forms.find(original);
  return isWeight(entry == forms.end()
                      ? original
                      : entry->second.byOrder.at(entry->second.order));
}
