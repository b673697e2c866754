//===- Attention.cpp - The standard's operators for attention -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Contrib/Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

/// K or V with as many heads as `q`, whose consecutive heads share one.
static Expr shareHeads(Expr x, Expr q) {
  return x.unsqueeze({2})
      .expand({q.size(1) / x.size(1), 1, 1})
      .merge(1, 3)
      .withExtent(1, q.size(1));
}

/// An input of Attention as `[batch, heads, length, width]`.
static Expr getHeads(Node &node, size_t index, StringRef name,
                     StringRef attribute) {
  Expr x = node.input(index);
  int64_t rank = node.input(0).rank(), heads = node.getInt(attribute);
  if (!node.checkRank(x, name, 3, 4) || !node.checkRank(x, name, rank, rank))
    return x;
  if (rank == 3 && node.checkRange(attribute, heads, 1))
    return swapHeads(splitHeads(x, heads));
  return x;
}

/// `attn_mask` as a term of the scores, for `keys` keys.
static Expr getMaskBias(Node &node, Expr q, Expr keys) {
  Expr mask = node.input(3), never = q.like(-HUGE_VAL);
  mask = mask.getElementType().isInteger(1) ? where(mask, 0, never)
                                            : mask.castLike(q);
  if (mask.rank() == 0)
    return mask;
  Expr given = mask.size(-1);
  node.require(given <= keys, "attn_mask is for {0} keys, but there are {1}",
               {given, keys});
  // In opset 23 one column broadcasts. Later it is a short mask like any other.
  if (node.version < 24 && !(mask.dim(-1) != 1).isTrue())
    return mask.expand({keys});
  return mask.pad(mask.rank() - 1, 0, keys - given, never).withExtent(-1, keys);
}

static int64_t getWindowSize(Node &node, StringRef name) {
  node.checkRange(name, node.getInt(name), -1, INT64_MAX);
  return node.getInt(name);
}

/// What the masks add to the scores, with their rank. Absent if there is none.
static Expr getBias(Node &node, Expr q, Expr keys) {
  Expr past = node.input(4), lengths = node.input(6), queries = q.size(2);
  Expr bias = node.input(3) ? getMaskBias(node, q, keys) : Expr();
  auto allow = [&](Expr isAllowed) {
    Expr term = where(isAllowed, 0, q.like(-HUGE_VAL));
    bias = bias ? bias + term : term;
  };
  if (lengths) {
    lengths = lengths.withExtent(0, q.size(0)).along(0, 4);
    allow(node.iota(keys) < lengths);
  }
  Expr earlier = past      ? past.size(2)
                 : lengths ? lengths - queries
                           : node.integer(0);
  Expr places = node.iota(queries).unsqueeze({1}) + earlier;
  if (node.getInt("is_causal"))
    allow(node.iota(keys) <= places);
  if (int64_t size = getWindowSize(node, "left_window_size"); size >= 0)
    allow(places - node.iota(keys) <= size);
  if (int64_t size = getWindowSize(node, "right_window_size"); size >= 0)
    allow(node.iota(keys) - places <= size);
  return bias && bias.rank() < 4 ? bias.unsqueeze(getRange(0, 4 - bias.rank()))
                                 : bias;
}

static Exprs expandAttention(Node &node) {
  Expr q = getHeads(node, 0, "Q", "q_num_heads").widen();
  Expr k = getHeads(node, 1, "K", "kv_num_heads");
  Expr v = getHeads(node, 2, "V", "kv_num_heads");
  Expr pastKey = node.input(4), pastValue = node.input(5);
  int64_t shown = node.getInt("qk_matmul_output_mode");
  Type precision = node.getElementType("softmax_precision", q.getElementType());
  if (node.hasFailed() || !node.checkRank(node.input(3), "attn_mask", 0, 4) ||
      !node.checkRank(pastKey, "past_key", 4, 4) ||
      !node.checkRank(pastValue, "past_value", 4, 4) ||
      !node.checkRank(node.input(6), "nonpad_kv_seqlen", 1, 1) ||
      !node.checkRange("qk_matmul_output_mode", shown, 0, 3))
    return {};
  if (bool(pastKey) != bool(pastValue))
    return node.refuse("has one of past_key and past_value, expected both");
  if (pastKey) {
    k = concat({pastKey, k}, 2);
    v = concat({pastValue, v}, 2);
  }
  node.require(equal(q.size(1) % maximum(k.size(1), 1), 0),
               "Q has {0} heads, expected a multiple of K's {1}",
               {q.size(1), k.size(1)});

  Expr scale = node.has("scale") ? q.like(node.getFloat("scale"))
                                 : getAttentionScale(node, q);
  Expr products =
      matmul(q, shareHeads(k.castLike(q), q).transpose({0, 1, 3, 2})) * scale;
  double cap = node.getFloat("softcap");
  Expr capped = cap > 0 ? (products / cap).apply("Tanh") * cap : products;
  Expr bias = getBias(node, q, k.size(2));
  Expr scores = bias ? capped + bias : capped;
  // The unused rows of a cache may hold anything, and NaN would outlast a bias.
  if (Expr lengths = node.input(6))
    scores =
        where(node.iota(k.size(2)) < lengths.along(0, 4), scores, -HUGE_VAL);
  Expr weights = (precision.isF64() ? scores.toDouble() : scores)
                     .apply("Softmax")
                     .castLike(q);
  Expr y = matmul(weights, shareHeads(v.castLike(q), q));
  // A query that sees no key gives zeros. Selecting them last keeps the
  // products and the softmax a chain.
  if (node.input(3) || node.input(6) || node.getInt("left_window_size") >= 0) {
    Expr isBlind = equal(bias.reduce("ReduceMax", {3}), -HUGE_VAL);
    weights = where(isBlind, 0, weights);
    y = where(isBlind, 0, y);
  }
  if (node.input(0).rank() == 3)
    y = swapHeads(y).merge(2, 4);
  Expr stages[] = {products, capped, scores, weights};
  return {y.castLike(node.input(0)), k, v,
          stages[shown].castLike(node.input(0))};
}

/// Passes `x` through the subgraph `name`, if the node has it.
static Expr modify(Node &node, StringRef name, Expr x) {
  auto graph = node.graphs.find(name);
  if (graph == node.graphs.end())
    return x;
  if (graph->second.numOutputs != 1)
    node.error() << name << " has " << graph->second.numOutputs
                 << " outputs, expected 1";
  return node.hasFailed() ? x : node.call(graph->second, {x}).front();
}

static Exprs expandFlexAttention(Node &node) {
  Expr q = node.input(0), k = node.input(1), v = node.input(2);
  if (!node.checkRank(q, "Q", 4, 4) || !node.checkRank(k, "K", 4, 4) ||
      !node.checkRank(v, "V", 4, 4))
    return {};
  Type type =
      node.getElementType("softmax_precision", q.widen().getElementType());
  auto share = [&](Expr x) { return shareHeads(x.cast(type), q); };
  Expr scale = node.has("scale")
                   ? node.scalar(node.getFloat("scale"), type)
                   : (1 / q.size(3).toDouble().apply("Sqrt")).cast(type);
  Expr scores = matmul(q.cast(type), share(k).transpose({0, 1, 3, 2})) * scale;
  Expr weights = modify(node, "prob_mod",
                        modify(node, "score_mod", scores).apply("Softmax"));
  return {matmul(weights, share(v)).castLike(q)};
}

void populateStandardAttention(Operators &operators) {
  // A hint for kernels that work on chunks, and inputs of some update rules.
  operators.ignore({"LinearAttention"}, {"beta", "chunk_size", "decay"});
  operators.expand({"Attention"}, expandAttention);
  operators.expand({"ai.onnx.preview.FlexAttention"}, expandFlexAttention);
}

} // namespace onnxcc::legalize
