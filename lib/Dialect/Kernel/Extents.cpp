//===- Extents.cpp - The extents of tensors, from the ops that make them --===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/Kernel/Extents.h"

#include "onnxcc/Dialect/Kernel/Kernel.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace onnxcc;

/// The tensor that `result` takes its whole shape from, if there is one.
static Value getShapeSource(OpResult result) {
  Operation *op = result.getOwner();
  unsigned number = result.getResultNumber();
  if (auto styled = dyn_cast<DestinationStyleOpInterface>(op))
    return styled.getDpsInits()[number];
  if (auto loops = dyn_cast<kernel::LoopsOp>(op))
    return loops.getInits()[number];
  if (isa<kernel::ChainOp, kernel::GroupOp>(op))
    return op->getRegion(0).front().back().getOperand(number);
  if (auto cast = dyn_cast<tensor::CastOp>(op))
    return cast.getSource();
  return {};
}

std::optional<Poly> onnxcc::findExtent(Value tensor, unsigned axis,
                                       OpaqueExtentFn opaque) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (!type.isDynamicDim(axis))
    return Poly(type.getDimSize(axis));
  if (auto result = dyn_cast<OpResult>(tensor))
    if (Value source = getShapeSource(result))
      return findExtent(source, axis, opaque);

  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return Poly::of(empty.getDynamicSize(axis));
  if (auto expand = tensor.getDefiningOp<tensor::ExpandShapeOp>())
    return Poly::of(expand.getMixedOutputShape()[axis]);
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>();
      slice && slice.getSourceType().getRank() == type.getRank())
    return Poly::of(slice.getMixedSizes()[axis]);

  bool known = true;
  auto extentOf = [&](Value source, unsigned sourceAxis) {
    std::optional<Poly> extent = findExtent(source, sourceAxis, opaque);
    known &= extent.has_value();
    return extent.value_or(0);
  };
  Poly extent;
  if (auto collapse = tensor.getDefiningOp<tensor::CollapseShapeOp>()) {
    extent = 1;
    ReassociationIndices group = collapse.getReassociationIndices()[axis];
    for (int64_t member : group)
      extent = extent * extentOf(collapse.getSrc(), member);
  } else if (auto pad = tensor.getDefiningOp<tensor::PadOp>()) {
    extent = extentOf(pad.getSource(), axis) +
             Poly::of(pad.getMixedLowPad()[axis]) +
             Poly::of(pad.getMixedHighPad()[axis]);
  } else if (auto concat = tensor.getDefiningOp<tensor::ConcatOp>()) {
    for (Value input : concat.getInputs().take_front(
             axis == concat.getDim() ? concat.getNumOperands() : 1))
      extent += extentOf(input, axis);
  } else if (Value value = opaque(tensor, axis)) {
    extent = Poly::variable(value);
  } else {
    known = false;
  }
  return known ? std::optional(extent) : std::nullopt;
}

OpFoldResult onnxcc::createExtent(OpBuilder &b, Value tensor, unsigned axis) {
  Location loc = tensor.getLoc();
  std::optional<Poly> extent =
      findExtent(tensor, axis, [&](Value source, unsigned sourceAxis) -> Value {
        return tensor::DimOp::create(b, loc, source, sourceAxis);
      });
  assert(extent && "tensor.dim gives any extent");
  return extent->materializeExtent(
      b, loc, cast<ShapedType>(tensor.getType()).getDimSize(axis));
}

SmallVector<OpFoldResult> onnxcc::createExtents(OpBuilder &b, Value tensor) {
  SmallVector<OpFoldResult> extents;
  for (int64_t axis = 0; axis < cast<ShapedType>(tensor.getType()).getRank();
       ++axis)
    extents.push_back(createExtent(b, tensor, axis));
  return extents;
}
