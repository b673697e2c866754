//===- Sort.cpp - XLA's sort and top-k ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ScalarBody.h"
#include "XLA.h"

using namespace mlir;

namespace onnxcc::legalize {

static Expr pick(Expr x, int64_t axis, Expr positions) {
  return x.apply("GatherElements", {positions}, {{"axis", axis}});
}

/// The stable order by any comparator, from a bitonic network. In this form
/// every exchange puts the lesser element first, so a length that is no power
/// of two only leaves exchanges out.
static Expr sortByNetwork(Node &node, ArrayRef<Expr> tensors, int64_t axis,
                          const ScalarBody &comparator) {
  // In each step, a position meets the one that differs from it by these bits.
  Ints masks;
  for (int64_t half = 1; half < maxExtent; half *= 2) {
    masks.push_back(2 * half - 1);
    for (int64_t distance = half / 2; distance > 0; distance /= 2)
      masks.push_back(distance);
  }
  Expr x = tensors[0], length = x.size(axis), own = node.iota(length),
       numStages = countBits(length - 1);
  auto precedes = [&](Expr first, Expr second) {
    Exprs arguments;
    for (Expr tensor : tensors)
      arguments.append({pick(tensor, axis, first), pick(tensor, axis, second)});
    return comparator(arguments).front();
  };
  auto exchange = [&](Expr step, ArrayRef<Expr> state) {
    Expr partner = own.apply("BitwiseXor", {node.ints(masks).gather(0, step)});
    partner = where(partner < length, partner, own);
    Expr mine = state[0], theirs = mine.gather(axis, partner);
    Expr early = minimum(mine, theirs), late = maximum(mine, theirs);
    Expr takesLate = precedes(late, early)
                         .apply("Xor", {(partner < own).along(axis, x.rank())});
    return Exprs{where(takesLate, late, early)};
  };
  return node
      .loop(numStages * (numStages + 1) / 2,
            own.along(axis, x.rank()).expand({x.sizes()}), 0, exchange)
      .front();
}

/// The first `count` elements of each input in the comparator's order.
static Exprs sortAlong(Node &node, Exprs tensors, int64_t axis, Expr count) {
  matchAll(tensors);
  SmallVector<Type> types;
  for (Expr x : tensors)
    types.append(2, x.getElementType());
  ScalarBody comparator(node, types, node.getTypes().getI1Type());
  if (node.hasFailed())
    return {};
  Expr positions;
  if (std::optional<ScalarBody::Order> order = comparator.getOrder(tensors))
    positions =
        node.emit(2, "TopK", {order->keys, node.list({count})},
                  {{"axis", axis}, {"largest", order->isDescending}})[1];
  else
    positions =
        sortByNetwork(node, tensors, axis, comparator).slice(axis, 0, count);
  for (Expr &x : tensors)
    x = pick(x, axis, positions);
  return tensors;
}

static Exprs expandSort(Node &node) {
  if (node.inputs.empty())
    return node.refuse("has no operand");
  int64_t axis = node.getAxis("dimension", node.input(0).rank());
  return sortAlong(node, node.inputs, axis, node.input(0).size(axis));
}

/// The exact answer is a valid approximation. The inputs are the operands,
/// their initial values and, in the dynamic form, k.
static Exprs expandApproxTopK(Node &node) {
  size_t count = node.inputs.size() / 2;
  if (count == 0)
    return node.refuse("has no operand");
  int64_t axis = node.getAxis("reduction_dim", node.input(0).rank());
  node.ignore({"aggregate_to_topk", "is_fallback", "recall_target",
               "reduction_input_size_override"});
  Expr k = node.integer(node.getInt("top_k"));
  if (node.inputs.size() % 2)
    k = toIndex(node.inputs.back());
  // Unless it aggregates, the op gives as many candidates as its type says.
  else if (!node.getInt("aggregate_to_topk", 1))
    k = getResultShape(node).gather(0, axis);
  return sortAlong(node, Exprs(ArrayRef(node.inputs).take_front(count)), axis,
                   k);
}

static Exprs expandTopK(Node &node) {
  Expr k =
      node.input(1) ? toIndex(node.input(1)) : node.integer(node.getInt("k"));
  Expr x = node.input(0);
  checkArithmetic(node, x);
  Expr positions = node.emit(2, "TopK", {getTotalOrderKey(x), node.list({k})},
                             {{"largest", node.getInt("largest", 1)}})[1];
  return {pick(x, -1, positions), positions.cast(node.getTypes().getI32Type())};
}

void populateXLASort(Operators &operators) {
  addXlaOp(operators, {"sort"}, anyCount, expandSort);
  addCustomCall(operators, {"ApproxTopK", "stablehlo.dynamic_approx_top_k"},
                anyCount, expandApproxTopK);
  addCustomCall(operators, {"mhlo.topk"}, 1, expandTopK);
  addCustomCall(operators, {"stablehlo.dynamic_top_k"}, 2, expandTopK);
}

} // namespace onnxcc::legalize
