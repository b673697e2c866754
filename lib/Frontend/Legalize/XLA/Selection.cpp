//===- Selection.cpp - XLA's select_and_scatter ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It is the gradient of a pooling by the maximum or the minimum.
//
//===----------------------------------------------------------------------===//

#include "ScalarBody.h"
#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

/// A larger window is gone through by a Loop.
static constexpr int64_t maxUnrolledWindow = 16;

/// The place in the flattened `x` that each window selects, or -1 for one that
/// holds only padding. The windows are as many as the elements of `source`.
static Expr selectPlaces(Node &node, Expr x, Expr source) {
  int64_t rank = x.rank();
  Exprs sizes = getIndices(node, "window_dimensions", rank, 1),
        strides = getIndices(node, "window_strides", rank, 1),
        padding = getIndices(node, "padding", 2 * rank, 0);
  Type type = x.getElementType();
  ScalarBody keeps(node, {type, type}, node.getTypes().getI1Type());
  Expr count = node.integer(1);
  for (int64_t axis = 0; axis < rank; ++axis) {
    for (Expr entry : {sizes[axis], strides[axis]})
      node.require(entry > 0,
                   "a window's extent or stride is {0}, expected at least 1",
                   entry);
    Expr room =
        x.size(axis) + padding[2 * axis] + padding[2 * axis + 1] - sizes[axis];
    Expr numWindows = maximum(room + strides[axis], 0) / strides[axis];
    node.require(equal(source.size(axis), numWindows),
                 "the source has extent {0}, expected {1}",
                 {source.size(axis), numWindows});
    count = count * sizes[axis];
  }
  Expr elements = x.flatten().pad(0, 0, 1, {});
  auto visit = [&](Expr offset, ArrayRef<Expr> state) {
    Expr place = node.integer(0),
         isInside = node.scalar(1, node.getTypes().getI1Type()), rest = count;
    for (int64_t axis = 0; axis < rank; ++axis) {
      rest = rest / sizes[axis];
      Expr at = (node.iota(source.size(axis)) * strides[axis] +
                 (offset / rest % sizes[axis] - padding[2 * axis]))
                    .along(axis, rank);
      place = place * x.size(axis) + at;
      isInside = isInside & (at >= 0) & (at < x.size(axis));
    }
    place = where(isInside, place, -1);
    Expr value = elements.gather(0, place);
    if (state.empty())
      return Exprs{place, value};
    Expr takes = isInside & ((state[0] < 0) | ~keeps(state[1], value).front());
    return Exprs{where(takes, place, state[0]), where(takes, value, state[1])};
  };
  Exprs state = visit(node.integer(0), {});
  int64_t known = count.getConstant().value_or(INT64_MAX);
  if (known > maxUnrolledWindow)
    return node
        .loop(count - 1, state, 0,
              [&](Expr i, ArrayRef<Expr> carried) {
                return visit(i + 1, carried);
              })
        .front();
  for (int64_t offset = 1; offset < known; ++offset)
    state = visit(node.integer(offset), state);
  return state[0];
}

static Exprs expandSelectAndScatter(Node &node) {
  Expr x = node.input(0), source = node.input(1), initial = node.input(2);
  if (!node.checkRank(source, "the source", x.rank(), x.rank()) ||
      !node.checkRank(initial, "the initial value", 0, 0))
    return {};
  Expr places = selectPlaces(node, x, source).flatten().unsqueeze({1});
  Type type = initial.getElementType();
  ScalarBody body(node, {type, type}, type, /*region=*/1);
  if (node.hasFailed())
    return {};
  // The last element takes what no place was selected for.
  Expr count = x.apply("Size");
  return {scatterWith(body, initial.expand({count + 1}), places,
                      convertElements(source, type).flatten())
              .front()
              .slice(0, 0, count)
              .reshape({x.sizes()})};
}

void populateXLASelection(Operators &operators) {
  addXlaOp(operators, {"select_and_scatter"}, 3, expandSelectAndScatter);
}

} // namespace onnxcc::legalize
