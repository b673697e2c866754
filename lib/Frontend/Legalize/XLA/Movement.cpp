//===- Movement.cpp - XLA's ops that move elements ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "XLA.h"

#include "onnxcc/Dialect/ONNX/Constraints.h"

using namespace mlir;

namespace onnxcc::legalize {

/// The result's extents: input `index` of a dynamic op, or else its type's.
static Exprs getExtents(Node &node, size_t index) {
  Expr list = node.input(index) ? node.input(index) : getResultShape(node);
  if (!node.checkRank(list, "the shape", 1, 1))
    return {};
  if (!list.dim(0).isConstant() ||
      list.dim(0).getConstant() > Facts::maxContents)
    return node.refuse("the shape does not have a static length of at most " +
                       Twine(Facts::maxContents));
  return getIndices(node, list, "the shape", list.dim(0).getConstant());
}

static Expr toList(Node &node, ArrayRef<Expr> parts) {
  return node.list(SmallVector<Operand>(parts));
}

static Exprs expandBroadcast(Node &node) {
  Expr x = node.input(0);
  Exprs extents = getExtents(node, 1);
  Ints axes(node.getInts("broadcast_dimensions")), sorted = axes;
  auto rank = static_cast<int64_t>(extents.size());
  if (!node.checkLength("broadcast_dimensions", axes.size(), x.rank()) ||
      !checkAxes(node, "broadcast_dimensions", axes, rank))
    return {};
  llvm::sort(sorted);
  x = arrange(x, axes, sorted).unsqueeze(getOtherAxes(axes, rank));
  if (rank == 0)
    return {x};
  x = x.expand({toList(node, extents)});
  for (auto [axis, extent] : llvm::enumerate(extents))
    x = x.withExtent(static_cast<int64_t>(axis), extent);
  return {x};
}

static Exprs expandReshape(Node &node) {
  Exprs extents = getExtents(node, 1);
  if (extents.empty() && node.input(0).rank() == 0)
    return {node.input(0)};
  return {node.input(0).reshape({toList(node, extents)})};
}

static Exprs expandIota(Node &node) {
  Exprs extents = getExtents(node, 0);
  int64_t axis = node.getInt("iota_dimension"),
          rank = static_cast<int64_t>(extents.size());
  if (!checkAxes(node, "iota_dimension", axis, rank))
    return {};
  return {convertElements(node.iota(extents[axis]), getResultElementType(node))
              .along(axis, rank)
              .expand({toList(node, extents)})};
}

/// A list with an entry for each axis: an attribute or, in the op's dynamic
/// form, an input.
static Exprs getList(Node &node, size_t input, StringRef name) {
  int64_t rank = node.input(0).rank();
  return node.input(input) ? getIndices(node, node.input(input), name, rank)
                           : getIndices(node, name, rank);
}

static Exprs expandSlice(Node &node) {
  Expr x = node.input(0);
  Exprs starts = getList(node, 1, "start_indices"),
        limits = getList(node, 2, "limit_indices"),
        steps = getList(node, 3, "strides");
  for (int64_t axis = 0; axis < x.rank() && !node.hasFailed(); ++axis) {
    Expr start = starts[axis], limit = limits[axis], step = steps[axis];
    node.require(step > 0, "a stride is {0}, expected at least 1", step);
    for (Expr holds : {start >= 0, start <= limit, limit <= x.size(axis)})
      node.require(holds,
                   "a slice runs from {0} to {1}, expected it within 0 to {2}",
                   {start, limit, x.size(axis)});
    Expr extent = (limit - start + step - 1) / step;
    if (equal(extent, x.size(axis)).getConstant() != 1)
      x = x.slice(axis, start, limit, step).withExtent(axis, extent);
  }
  return {x};
}

static Exprs expandPad(Node &node) {
  if (!node.checkRank(node.input(1), "padding_value", 0, 0))
    return {};
  return {padAxes(node.input(0), node.input(1),
                  getList(node, 2, "edge_padding_low"),
                  getList(node, 3, "edge_padding_high"),
                  getList(node, 4, "interior_padding"))};
}

static Exprs expandTranspose(Node &node) {
  Expr x = node.input(0);
  IntsRef permutation = node.getInts("permutation");
  if (!node.checkLength("permutation", permutation.size(), x.rank()) ||
      !checkAxes(node, "permutation", permutation, x.rank()))
    return {};
  return {x.transpose(permutation)};
}

static Exprs expandReverse(Node &node) {
  Expr x = node.input(0);
  if (checkAxes(node, "dimensions", node.getInts("dimensions"), x.rank()))
    for (int64_t axis : node.getInts("dimensions"))
      x = x.reverse(axis).withExtent(axis, x.size(axis));
  return {x};
}

static Exprs expandConstant(Node &node) {
  if (auto value = dyn_cast_or_null<ElementsAttr>(node.attrs.get("value"));
      value && onnx::isTensorAttr(value))
    return {node.constant(value)};
  return node.refuse("the value is not a tensor of numbers");
}

void populateXLAMovement(Operators &operators) {
  addXlaOp(operators, {"broadcast_in_dim"}, 1, expandBroadcast);
  addXlaOp(operators, {"dynamic_broadcast_in_dim"}, 2, expandBroadcast);
  addXlaOp(operators, {"concatenate"}, anyCount, [](Node &node) {
    return Exprs{
        node.emit("Concat", node.inputs, {{"axis", node.getInt("dimension")}})};
  });
  addXlaOp(operators, {"constant"}, 0, expandConstant);
  addXlaOp(operators, {"get_dimension_size"}, 1, [](Node &node) {
    return Exprs{node.input(0)
                     .size(node.getInt("dimension"))
                     .cast(node.getTypes().getI32Type())};
  });
  addXlaOp(operators, {"iota"}, 0, expandIota);
  addXlaOp(operators, {"dynamic_iota"}, 1, expandIota);
  addXlaOp(operators, {"pad"}, 2, expandPad);
  addXlaOp(operators, {"dynamic_pad"}, 5, expandPad);
  addXlaOp(operators, {"reshape"}, 1, expandReshape);
  addXlaOp(operators, {"dynamic_reshape"}, 2, expandReshape);
  addXlaOp(operators, {"reverse"}, 1, expandReverse);
  addXlaOp(operators, {"slice"}, 1, expandSlice);
  addXlaOp(operators, {"real_dynamic_slice"}, 4, expandSlice);
  addXlaOp(operators, {"transpose"}, 1, expandTranspose);
}

} // namespace onnxcc::legalize
