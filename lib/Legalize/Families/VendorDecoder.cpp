//===- VendorDecoder.cpp - ONNX Runtime's attention for decoders ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Vendor.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Turns pairs of the first elements of each head of `x`, which is
/// `[batch, length, heads, width]`. `positions` broadcasts to `[batch,
/// length]`.
static Expr rotate(Node &node, Expr x, Expr positions, Expr cosines, Expr sines,
                   Expr pairs, bool isInterleaved) {
  if (!node.checkRank(cosines, "cos_cache", 2, 2) ||
      !node.checkRank(sines, "sin_cache", 2, 2))
    return x;
  auto lookUp = [&](Expr table) {
    return table.gather(0, positions)
        .slice(-1, 0, pairs)
        .castLike(x)
        .unsqueeze({2, isInterleaved ? 4 : 3});
  };
  // An axis of two holds each pair. Reversing it gives each element's partner.
  int64_t axis = isInterleaved ? 4 : 3;
  Expr turning = x.slice(3, 0, 2 * pairs);
  turning = isInterleaved ? turning.reshape({x.sizes(0, 3), pairs, 2})
                          : turning.reshape({x.sizes(0, 3), 2, pairs});
  Expr signs = node.floats({-1, 1}).castLike(x).along(axis, 5);
  Expr y = (turning * lookUp(cosines) +
            turning.reverse(axis) * signs * lookUp(sines))
               .merge(3, 5);
  return concat({y, x.slice(3, 2 * pairs, x.size(3))}, 3);
}

static Exprs expandRotaryEmbedding(Node &node) {
  Expr input = node.input(0), positions = node.input(1).toInt64(),
       cosines = node.input(2);
  int64_t heads = node.getInt("num_heads"),
          turned = node.getInt("rotary_embedding_dim");
  if (!node.checkRank(input, "input", 3, 4) ||
      !node.checkRank(positions, "position_ids", 0, 2) ||
      !node.checkRank(cosines, "cos_cache", 2, 2) ||
      !node.checkRange("num_heads", heads, 0) ||
      !node.checkRange("rotary_embedding_dim", turned, 0) ||
      !node.checkRange("is_packed_batching", node.getInt("is_packed_batching"),
                       0, 0))
    return {};
  Expr x = input.widen(),
       pairs = turned ? node.integer(turned / 2) : cosines.size(1);
  x = x.rank() == 4 ? swapHeads(x)
      : heads       ? splitHeads(x, heads)
              : x.reshape({x.sizes(0, 2), x.size(2) / (2 * pairs), 2 * pairs});
  // One number is the position of the first token.
  if (positions.rank() < 2)
    positions = positions.reshape({1, 1}) + node.iota(x.size(1));
  Expr y = rotate(node, x, positions, cosines, node.input(3), pairs,
                  node.getInt("interleaved"));
  return {(input.rank() == 4 ? swapHeads(y) : y.merge(2, 4)).castLike(input)};
}

/// A softmax whose sum may have a further term, which no key gets.
static Expr weigh(Node &node, Expr scores, Expr sink) {
  if (!sink && node.getInt("smooth_softmax") != 1)
    return scores.apply("Softmax");
  sink = sink ? sink.castLike(scores).reshape({scores.sizes(1, 3), 1, 1})
              : scores.like(0);
  Expr most = maximum(scores.reduce("ReduceMax", {-1}), sink),
       powers = (scores - most).apply("Exp");
  return powers /
         (powers.reduce("ReduceSum", {-1}) + (sink - most).apply("Exp"));
}

/// The heads of `q` that share a head of `k` and `v` are rows of one product.
/// `positions` is `[batch, length]`, and gives each query's last key.
static Expr attendInGroups(Node &node, Expr q, Expr k, Expr v, Expr positions) {
  Expr groups = k.size(1), members = q.size(2) / groups, keys = k.size(2);
  Expr scale = getAttentionScale(node, q);
  q = q.reshape({q.sizes(0, 2), groups, members, q.size(3)})
          .transpose({0, 2, 3, 1, 4});
  Expr scores =
      matmul(q, k.castLike(q).transpose({0, 1, 3, 2}).unsqueeze({2})) * scale;
  if (double cap = node.getFloat("softcap"); cap > 0)
    scores = (scores / cap).apply("Tanh") * cap;
  if (Expr bias = node.input(10);
      bias && node.checkRank(bias, "attention_bias", 4, 4))
    scores = scores +
             bias.slice(3, 0, keys)
                 .castLike(q)
                 .expand({1, groups * members, 1, 1})
                 .reshape({bias.size(0), groups, members, bias.size(2), keys});
  Expr age = positions.unsqueeze({1, 2, 4}) - node.iota(keys),
       isSeen = age >= 0;
  if (int64_t window = node.getInt("local_window_size", -1); window >= 0)
    isSeen = isSeen & (age < window);
  Expr weights = weigh(node, where(isSeen, scores, -HUGE_VAL), node.input(11));
  return matmul(weights, v.castLike(q).unsqueeze({2}))
      .transpose({0, 3, 1, 2, 4})
      .merge(2, 5);
}

static Exprs expandGroupQueryAttention(Node &node) {
  Expr query = node.input(0), key = node.input(1), value = node.input(2);
  int64_t heads = node.getInt("num_heads"),
          shared = node.getInt("kv_num_heads");
  if (!node.checkRange("num_heads", heads, 1) ||
      !node.checkRange("kv_num_heads", shared, 1) ||
      !node.checkRank(query, "query", 3, 3) ||
      !node.checkRank(key, "key", 3, 3) ||
      !node.checkRank(value, "value", 3, 3))
    return {};
  if (heads % shared != 0 || bool(key) != bool(value) ||
      bool(node.input(3)) != bool(node.input(4)))
    return node.refuse("expected num_heads to be a multiple of kv_num_heads, "
                       "and values wherever there are keys");

  Expr q = splitHeads(query.widen(), key ? heads : heads + 2 * shared);
  Expr k =
      key ? splitHeads(key.widen(), shared) : q.slice(2, heads, heads + shared);
  Expr v = key ? splitHeads(value.widen(), shared)
               : q.slice(2, heads + shared, heads + 2 * shared);
  q = q.slice(2, 0, heads);

  // A first prompt may be padded at its end. Later, each sequence has its
  // length.
  Expr batch = q.size(0), length = q.size(1),
       total = node.input(6).toInt64().reshape({});
  Expr starts = where(equal(length, total), 0,
                      node.input(5).toInt64().reshape({batch}) + 1 - length);
  Expr positions = starts.unsqueeze({1}) + node.iota(length);
  if (node.getInt("do_rotary")) {
    Expr cosines = node.input(7), sines = node.input(8);
    if (!cosines || !sines || !node.checkRank(cosines, "cos_cache", 2, 2))
      return node.refuse("do_rotary needs cos_cache and sin_cache");
    for (Expr *x : {&q, &k})
      *x = rotate(node, *x, node.input(9) ? node.input(9) : positions, cosines,
                  sines, cosines.size(1), node.getInt("rotary_interleaved"));
  }

  Exprs caches;
  for (auto [fresh, past] : {std::pair(k, node.input(3)), {v, node.input(4)}}) {
    fresh = swapHeads(fresh).castLike(query);
    past = past ? past : fresh.slice(2, 0, 0);
    if (!node.checkRank(past, "a past key or value", 4, 4))
      return {};
    caches.push_back(node.emit(
        "Append", {past, fresh, starts, maximum(total, past.size(2))}));
  }
  node.require((starts + length).reduce("ReduceMax", {0}, false) <= total,
               "seqlens_k is beyond total_sequence_length, which is {0}",
               {total});
  Expr y = attendInGroups(node, q, caches[0].slice(2, 0, total),
                          caches[1].slice(2, 0, total), positions);
  return {y.castLike(query), caches[0], caches[1]};
}

void populateVendorDecoder(Operators &operators) {
  addVendorOp(operators, "GroupQueryAttention", "FffffIIffiff", 3,
              expandGroupQueryAttention);
  addVendorOp(operators, "RotaryEmbedding", "FIFF", 1, expandRotaryEmbedding);
}

} // namespace onnxcc::legalize
