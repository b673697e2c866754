//===- Attention.cpp - ONNX Runtime's attention for encoders --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"
#include "onnxcc/Frontend/Legalize/Quantization.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Which keys count, in a shape that broadcasts to the scores. A vector holds
/// the end of each sequence's keys, and perhaps then their starts.
static Expr readMask(Node &node, Expr mask, Expr batch, Expr keys) {
  if (!node.checkRank(mask, "the mask", 1, 3) || mask.rank() > 1)
    return (mask > 0).unsqueeze(mask.rank() == 2 ? Ints{1, 2} : Ints{1});
  // The longest form goes on with offsets into packed sequences.
  Expr count = mask.size(0), hasStarts = equal(count, 2 * batch);
  node.require(equal(count, batch) | hasStarts | equal(count, 3 * batch + 2),
               "the mask has {0} elements, expected one or two for each of {1} "
               "sequences",
               {count, batch});
  Expr bounds = mask.toInt64().pad(0, 0, 2 * batch - count, {});
  auto getBound = [&](Expr first) {
    return bounds.slice(0, first, first + batch)
        .withExtent(0, batch)
        .along(0, 4);
  };
  Expr key = node.iota(keys);
  return (key < getBound(node.integer(0))) &
         (key >= where(hasStarts, getBound(batch), 0));
}

/// The operands are `[batch, heads, length, width]`, and the first `numPast`
/// keys are those of earlier calls. Gives the result, which is
/// `[batch, length, heads * width]`, and the scores.
static std::pair<Expr, Expr> attend(Node &node, Expr q, Expr k, Expr v,
                                    Expr numPast, Expr mask) {
  Expr queries = q.size(2), keys = k.size(2), penalty;
  double filter = node.getFloat("mask_filter_value");
  if (mask)
    penalty = where(readMask(node, mask, q.size(0), keys), q.like(0), filter);
  if (isSet(node, "unidirectional")) {
    // The last query sees all keys, however many there are.
    Expr query = node.iota(queries).unsqueeze({1});
    Expr last = where(equal(query, queries - 1), keys, query + numPast);
    penalty = where(node.iota(keys) <= last, penalty ? penalty : q.like(0),
                    std::numeric_limits<float>::lowest());
  }
  Expr scores =
      matmul(q, k.transpose({0, 1, 3, 2})) * getAttentionScale(node, q);
  if (Expr bias = node.input("attention_bias"))
    scores = scores + bias.castLike(q);
  if (penalty)
    scores = scores + penalty;
  return {swapHeads(matmul(scores.apply("Softmax"), v)).merge(2, 4), scores};
}

/// Attention and QAttention. `project` gives the columns of the input times the
/// weights, between two bounds.
static Exprs attendPacked(Node &node, Expr weights, Expr like,
                          function_ref<Expr(Expr, Expr)> project) {
  Expr bias = node.input("bias"), past = node.input("past");
  IntsRef given = node.getInts("qkv_hidden_sizes");
  int64_t heads = node.getInt("num_heads");
  if (!node.checkRange("num_heads", heads, 1) ||
      !node.checkRank(node.input("input"), "input", 3, 3) ||
      !node.checkRank(weights, "weights", 2, 2) ||
      !node.checkRank(bias, "bias", 1, 1) ||
      !node.checkRank(past, "past", 5, 5) ||
      (!given.empty() &&
       !node.checkLength("qkv_hidden_sizes", given.size(), 3)))
    return {};
  // These only refine do_rotary and past_present_share_buffer.
  node.ignore({"past_sequence_length", "rotary_embedding_dim"});
  if (!past)
    node.ignore({"past_present_share_buffer"});

  Exprs parts;
  Expr start = node.integer(0);
  for (int64_t i = 0; i < 3; ++i) {
    Expr end =
        start + (given.empty() ? weights.size(1) / 3 : node.integer(given[i]));
    Expr part = project(start, end);
    if (bias)
      part = part + bias.slice(0, start, end).castLike(part);
    part = swapHeads(splitHeads(part, heads));
    parts.push_back(
        past && i > 0 ? concat({past.gather(0, i - 1).castLike(part), part}, 2)
                      : part);
    start = end;
  }
  node.require(equal(start, weights.size(1)),
               "Q, K and V take {0} columns of the weights, which have {1}",
               {start, weights.size(1)});
  Expr y =
      attend(node, parts[0], parts[1], parts[2],
             past ? past.size(3) : node.integer(0), node.input("mask_index"))
          .first;
  return {y.castLike(like), node.hasOutput(1)
                                ? stack({parts[1], parts[2]}, 0).castLike(like)
                                : Expr()};
}

static Exprs expandAttention(Node &node) {
  Expr x = node.input("input"), weights = node.input("weights");
  return attendPacked(node, weights, x, [&](Expr start, Expr end) {
    return matmul(x.widen(), weights.slice(1, start, end).widen());
  });
}

static Exprs expandQAttention(Node &node) {
  Expr weights = node.input("weight");
  return attendPacked(
      node, weights, node.input("bias"), [&](Expr start, Expr end) {
        auto cut = [&](StringRef name) {
          Expr parameter = node.input(name);
          return !parameter || isSingle(parameter)
                     ? parameter
                     : parameter.slice(-1, start, end);
        };
        Expr sums = node.emit("MatMulInteger", {node.input("input"),
                                                weights.slice(1, start, end),
                                                node.input("input_zero_point"),
                                                cut("weight_zero_point")});
        return sums.toFloat() * (node.input("input_scale").toFloat() *
                                 cut("weight_scale").toFloat());
      });
}

/// The queries, keys and values of MultiHeadAttention, with their biases, as
/// `[batch, heads, length, width]`.
static Exprs readOperands(Node &node) {
  Expr query = node.input("query"), key = node.input("key"),
       value = node.input("value"), bias = node.input("bias");
  int64_t heads = node.getInt("num_heads"), rank = key ? 3 : 5;
  if (!node.checkRange("num_heads", heads, 1) ||
      !node.checkRank(query, "query", rank, rank) ||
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
    if (index > 0 && key && key.rank() == 4)
      continue;
    part = part.rank() == 3 ? splitHeads(part, heads) : part;
    Expr end = start + part.size(2) * part.size(3);
    if (bias)
      part = part +
             bias.slice(0, start, end).reshape({part.sizes(2)}).castLike(part);
    part = swapHeads(part);
    start = end;
  }
  return parts;
}

/// The first `count` rows of a cache. In a beam search, each of the first
/// `numPast` is that of the beam which `cache_indirection` names.
static Expr followBeams(Node &node, Expr cache, Expr numPast, Expr count) {
  Expr sources = node.input("cache_indirection");
  if (!sources || !node.checkRank(sources, "cache_indirection", 3, 3))
    return cache.slice(2, 0, count);
  // With other masks and biases, ONNX Runtime departs from its own schema.
  if (Expr bias = node.input("attention_bias");
      bias && node.checkRank(bias, "attention_bias", 4, 4))
    node.require(
        equal(bias.size(0), 1),
        "attention_bias is for {0} sequences, expected 1 in a beam search",
        {bias.size(0)});
  node.checkRank(node.input("key_padding_mask"), "the mask of a beam search", 2,
                 2);
  Expr beams = sources.size(1), rows = node.iota(count).unsqueeze({0}),
       own = node.iota(cache.size(0)).unsqueeze({1});
  sources = sources.merge(0, 2).slice(1, 0, count).toInt64();
  return gatherRows(
      cache, where(rows < numPast, own / beams * beams + sources, own), rows);
}

static Exprs expandMultiHeadAttention(Node &node) {
  Exprs parts = readOperands(node);
  Expr query = node.input("query"), pastKey = node.input("past_key"),
       pastValue = node.input("past_value");
  if (!node.checkRank(pastKey, "past_key", 4, 4) ||
      !node.checkRank(pastValue, "past_value", 4, 4))
    return {};
  if (bool(pastKey) != bool(pastValue))
    return node.refuse("expected past_key and past_value together");
  if (!pastKey)
    node.ignore({"cache_indirection", "past_sequence_length"});

  // With a length, the caches have room for the new rows.
  Expr length = pastKey ? node.input("past_sequence_length") : Expr();
  Expr numPast = length    ? length.toInt64().reshape({})
                 : pastKey ? pastKey.size(2)
                           : node.integer(0);
  Exprs caches;
  for (auto [x, past] :
       {std::pair(&parts[1], pastKey), {&parts[2], pastValue}}) {
    if (!length) {
      *x = past ? concat({past.castLike(*x), *x}, 2) : *x;
      caches.push_back(x->castLike(query));
      continue;
    }
    caches.push_back(
        node.emit("Append", {past, x->castLike(past),
                             numPast.expand({past.size(0)}), past.size(2)}));
    *x = followBeams(node, caches.back(), numPast, numPast + x->size(2))
             .castLike(*x);
  }
  auto [y, scores] = attend(node, parts[0], parts[1], parts[2], numPast,
                            node.input("key_padding_mask"));
  return {y.castLike(query), caches[0], caches[1], scores.castLike(query)};
}

void populateContribAttention(Operators &operators) {
  using namespace vendor;
  auto add = [&](StringRef type, Signature signature,
                 const Expansion &expansion) {
    signature.attributes.insert(signature.attributes.end(),
                                {{"mask_filter_value", AttrKind::Float, -10000},
                                 {"num_heads", AttrKind::Int},
                                 {"scale", AttrKind::Float},
                                 {"unidirectional", AttrKind::Int}});
    addVendorOp(operators, type, signature, expansion);
  };
  add("Attention",
      {{{"input", Floats},
        {"weights", Floats},
        {"bias", Floats, Optional},
        {"mask_index", Integers, Optional},
        {"past", Floats, Optional},
        {"attention_bias", Floats, Optional},
        {"past_sequence_length", Integers, Optional}},
       {{"do_rotary", AttrKind::Int, 0},
        {"past_present_share_buffer", AttrKind::Int, 0},
        {"qkv_hidden_sizes", AttrKind::IntList},
        {"rotary_embedding_dim", AttrKind::Int}}},
      expandAttention);
  add("MultiHeadAttention",
      {{{"query", Floats},
        {"key", Floats, Optional},
        {"value", Floats, Optional},
        {"bias", Floats, Optional},
        {"key_padding_mask", Integers, Optional},
        {"attention_bias", Floats, Optional},
        {"past_key", Floats, Optional},
        {"past_value", Floats, Optional},
        {"past_sequence_length", Integers, Optional},
        {"cache_indirection", Integers, Optional}}},
      expandMultiHeadAttention);
  add("QAttention",
      {{{"input", Bytes},
        {"weight", Bytes},
        {"bias", Floats},
        {"input_scale", Floats},
        {"weight_scale", Floats},
        {"mask_index", Integers, Optional},
        {"input_zero_point", Bytes, Optional},
        {"weight_zero_point", Bytes, Optional},
        {"past", Floats, Optional}},
       {{"do_rotary", AttrKind::Int, 0},
        {"past_present_share_buffer", AttrKind::Int, 0}}},
      expandQAttention);
}

} // namespace onnxcc::legalize
