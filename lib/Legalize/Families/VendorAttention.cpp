//===- VendorAttention.cpp - ONNX Runtime's attention for encoders --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Quantization.h"
#include "../Vendor.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Which keys count, in a shape that broadcasts to the scores. A vector holds
/// the end of each sequence's keys, and perhaps then their starts.
static Expr readMask(Node &node, Expr mask, Expr batch, Expr keys) {
  if (!node.checkRank(mask, "the mask", 1, 3) || mask.rank() > 1)
    return (mask > 0).unsqueeze(mask.rank() == 2 ? Ints{1, 2} : Ints{1});
  Expr bounds = mask.toInt64().pad(0, 0, 2 * batch - mask.size(0), {});
  auto getBound = [&](Expr first) {
    return bounds.slice(0, first, first + batch)
        .withExtent(0, batch)
        .along(0, 4);
  };
  node.require(equal(mask.size(0), batch) | equal(mask.size(0), 2 * batch),
               "the mask has {0} elements, expected one or two for each of {1} "
               "sequences",
               {mask.size(0), batch});
  Expr key = node.iota(keys);
  return (key < getBound(node.integer(0))) & (key >= getBound(batch));
}

/// The operands are `[batch, heads, length, width]`, and the result is
/// `[batch, length, heads * width]`.
static Expr attend(Node &node, Expr q, Expr k, Expr v, Expr mask, Expr bias) {
  Expr scores =
      matmul(q, k.transpose({0, 1, 3, 2})) * getAttentionScale(node, q);
  if (bias)
    scores = scores + bias.castLike(q);
  Expr queries = q.size(2), keys = k.size(2);
  if (mask)
    scores = scores + where(readMask(node, mask, q.size(0), keys), q.like(0),
                            node.getFloat("mask_filter_value", -10000));
  if (node.getInt("unidirectional"))
    scores = where(node.iota(keys) <=
                       (node.iota(queries) + (keys - queries)).unsqueeze({1}),
                   scores, -HUGE_VAL);
  return swapHeads(matmul(scores.apply("Softmax"), v)).merge(2, 4);
}

static bool checkHeads(Node &node) {
  for (StringRef name : {"do_rotary", "past_present_share_buffer"})
    node.checkRange(name, node.getInt(name), 0, 0);
  return node.checkRange("num_heads", node.getInt("num_heads"), 1);
}

/// Attention and QAttention. `project` gives the columns of `input` times the
/// weights, between two bounds.
static Exprs attendPacked(Node &node, Expr mask, Expr past, Expr bias,
                          Expr like, function_ref<Expr(Expr, Expr)> project) {
  Expr weights = node.input(1);
  IntsRef given = node.getInts("qkv_hidden_sizes");
  if (!checkHeads(node) || !node.checkRank(node.input(0), "input", 3, 3) ||
      !node.checkRank(weights, "weights", 2, 2) ||
      !node.checkRank(node.input(2), "bias", 1, 1) ||
      !node.checkRank(past, "past", 5, 5) ||
      (!given.empty() &&
       !node.checkLength("qkv_hidden_sizes", given.size(), 3)))
    return {};

  Exprs parts;
  Expr start = node.integer(0);
  for (int64_t i = 0; i < 3; ++i) {
    Expr end =
        start + (given.empty() ? weights.size(1) / 3 : node.integer(given[i]));
    Expr part = project(start, end);
    if (Expr offsets = node.input(2))
      part = part + offsets.slice(0, start, end).castLike(part);
    part = swapHeads(splitHeads(part, node.getInt("num_heads")));
    parts.push_back(
        past && i > 0 ? concat({past.gather(0, i - 1).castLike(part), part}, 2)
                      : part);
    start = end;
  }
  node.require(equal(start, weights.size(1)),
               "Q, K and V take {0} columns of the weights, which have {1}",
               {start, weights.size(1)});
  Expr y = attend(node, parts[0], parts[1], parts[2], mask, bias);
  return {y.castLike(like), node.hasOutput(1)
                                ? stack({parts[1], parts[2]}, 0).castLike(like)
                                : Expr()};
}

static Exprs expandAttention(Node &node) {
  Expr x = node.input(0);
  return attendPacked(
      node, node.input(3), node.input(4), node.input(5), x,
      [&](Expr start, Expr end) {
        return matmul(x.widen(), node.input(1).slice(1, start, end).widen());
      });
}

static Exprs expandQAttention(Node &node) {
  return attendPacked(
      node, node.input(5), node.input(8), {}, node.input(2),
      [&](Expr start, Expr end) {
        auto cut = [&](Expr parameter) {
          return !parameter || isSingle(parameter)
                     ? parameter
                     : parameter.slice(-1, start, end);
        };
        Expr sums = node.emit(
            "MatMulInteger", {node.input(0), node.input(1).slice(1, start, end),
                              node.input(6), cut(node.input(7))});
        return sums.toFloat() *
               (node.input(3).toFloat() * cut(node.input(4)).toFloat());
      });
}

static Exprs expandMultiHeadAttention(Node &node) {
  Expr query = node.input(0), key = node.input(1), value = node.input(2),
       bias = node.input(3);
  int64_t heads = node.getInt("num_heads"), rank = key ? 3 : 5;
  if (!checkHeads(node) || !node.checkRank(query, "query", rank, rank) ||
      !node.checkRank(key, "key", value ? 3 : 5, value ? 4 : 5) ||
      (key && !node.checkRank(value, "value", key.rank(), key.rank())) ||
      !node.checkRank(bias, "bias", 1, 1))
    return {};

  // Packed operands have an axis for their parts, after the heads.
  Exprs parts =
      !key ? Exprs{query.gather(3, 0), query.gather(3, 1), query.gather(3, 2)}
      : value ? Exprs{query, key, value}
              : Exprs{query, key.gather(3, 0), key.gather(3, 1)};
  Expr start = node.integer(0);
  for (auto [index, part] : llvm::enumerate(parts)) {
    part = part.widen();
    // Keys and values of rank 4 are ready, and take no bias.
    if (index == 0 || !key || key.rank() != 4) {
      part = part.rank() == 3 ? splitHeads(part, heads) : part;
      Expr end = start + part.size(2) * part.size(3);
      if (bias)
        part =
            part +
            bias.slice(0, start, end).reshape({part.sizes(2)}).castLike(part);
      part = swapHeads(part);
      start = end;
    }
    if (Expr past = node.input(5 + index); past && index > 0)
      part = concat({past.castLike(part), part}, 2);
  }
  Expr y =
      attend(node, parts[0], parts[1], parts[2], node.input(4), node.input(5));
  return {y.castLike(query), parts[1].castLike(query),
          parts[2].castLike(query)};
}

void populateVendorAttention(Operators &operators) {
  addVendorOp(operators, "Attention", "FFfiff", 2, expandAttention);
  addVendorOp(operators, "MultiHeadAttention", "Ffffifff", 3,
              expandMultiHeadAttention);
  addVendorOp(operators, "QAttention", "BBFFFibbf", 2, expandQAttention);
}

} // namespace onnxcc::legalize
