//===- Decoder.cpp - ONNX Runtime's attention for decoders ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"
#include "onnxcc/Frontend/Legalize/Quantization.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Turns pairs of the first elements of each head of `x`, which is
/// `[batch, length, heads, width]`. `positions` broadcasts to `[batch,
/// length]`, or has a further axis for the pairs.
static Expr rotate(Node &node, Expr x, Expr positions, Expr cosines, Expr sines,
                   Expr pairs, bool isInterleaved) {
  if (!node.checkRank(cosines, "cos_cache", 2, 2) ||
      !node.checkRank(sines, "sin_cache", 2, 2))
    return x;
  auto lookUp = [&](Expr table) {
    Expr rows = positions.rank() == 3
                    ? table.flatten().gather(0, positions * table.size(1) +
                                                    node.iota(pairs))
                    : table.gather(0, positions).slice(-1, 0, pairs);
    return rows.castLike(x).unsqueeze({2, isInterleaved ? 4 : 3});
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

/// Gather would count a negative position from the table's end.
static void requirePositions(Node &node, Expr positions) {
  Expr least = positions.reduce("ReduceMin", getRange(0, positions.rank()),
                                /*keepDims=*/false);
  node.require(least >= 0, "position_ids holds {0}, expected at least 0",
               {least});
}

/// MRotaryEmbedding has three positions for each token: of time, height and
/// width. Gives the one by which each pair turns.
static Expr choosePositions(Node &node, Expr positions, Expr pairs) {
  IntsRef sections = node.getInts("mrope_section");
  int64_t layout = node.getInt("mrope_layout");
  if (!node.checkLength("mrope_section", sections.size(), 3) ||
      !node.checkRange("mrope_layout", layout, 0, 1) ||
      !llvm::all_of(sections, [&](int64_t size) {
        return node.checkRange("a section", size, 0);
      }))
    return positions;
  node.require(equal(pairs, sections[0] + sections[1] + sections[2]),
               "mrope_section does not add up to the {0} pairs", pairs);
  Expr pair = node.iota(pairs);
  Expr streams = layout == 0
                     ? (pair >= sections[0]).toInt64() +
                           (pair >= sections[0] + sections[1]).toInt64()
                     : where(pair / 3 < node.ints(sections).gather(0, pair % 3),
                             pair % 3, 0);
  return positions.withExtent(0, 3).moveAxis(0, 2).gather(2, streams);
}

static Exprs expandRotaryEmbedding(Node &node) {
  Expr input = node.input("input"),
       positions = node.input("position_ids").toInt64(),
       cosines = node.input("cos_cache");
  int64_t heads = node.getInt("num_heads"),
          turned = node.getInt("rotary_embedding_dim");
  bool isMultimodal = node.type == "MRotaryEmbedding";
  if (!node.checkRank(input, "input", 3, 4) ||
      !node.checkRank(positions, "position_ids", isMultimodal ? 3 : 0,
                      isMultimodal ? 3 : 2) ||
      !node.checkRank(cosines, "cos_cache", 2, 2) ||
      !node.checkRange("num_heads", heads, 0) ||
      !node.checkRange("rotary_embedding_dim", turned, 0))
    return {};
  // The one only lifts a limit on the length. The other is in the tables.
  node.ignore({"is_packed_batching", "scale"});
  Expr x = input.widen(),
       pairs = turned ? node.integer(turned / 2) : cosines.size(1);
  x = x.rank() == 4 ? swapHeads(x)
      : heads       ? splitHeads(x, heads)
              : x.reshape({x.sizes(0, 2), x.size(2) / (2 * pairs), 2 * pairs});
  requirePositions(node, positions);
  // One number is the position of the first token.
  if (positions.rank() < 2)
    positions = positions.reshape({1, 1}) + node.iota(x.size(1));
  Expr sines = node.input("sin_cache");
  if (isMultimodal) {
    positions = choosePositions(node, positions, pairs);
    cosines = cosines * node.getFloat("scale", 1);
    sines = sines * node.getFloat("scale", 1);
  }
  Expr y = rotate(node, x, positions, cosines, sines, pairs,
                  isSet(node, "interleaved"));
  return {(input.rank() == 4 ? swapHeads(y) : y.merge(2, 4)).castLike(input)};
}

//===----------------------------------------------------------------------===//
// GroupQueryAttention
//===----------------------------------------------------------------------===//

namespace {
/// Where the tokens of one call lie in their sequences.
struct Step {
  Step(Node &node, Expr numQueries, Expr numNewKeys, Expr batch);

  /// No sequence is longer than this scalar.
  Expr total;
  Expr isFirstPrompt;
  /// For each sequence, as `[batch, 1]`: the position of its first new key, and
  /// its length after this call, without padding.
  Expr starts, ends;
  /// Of each query, as `[batch, length]`.
  Expr positions;
};

/// Keys or values, as `[batch, heads, rows, width]`.
struct Cache {
  /// The node's output.
  Expr present;
  /// What the queries attend to. Rows past a sequence's end are finite.
  Expr rows;
  /// The position of each sequence's first row, unless that is always 0.
  Expr first;
};
} // namespace

Step::Step(Node &node, Expr numQueries, Expr numNewKeys, Expr batch)
    : total(node.input("total_sequence_length").toInt64().reshape({})),
      isFirstPrompt(equal(numQueries, total)),
      ends(node.input("seqlens_k").toInt64().reshape({batch, 1}) + 1) {
  // A first prompt may be padded at its end, and with counts so may any chunk.
  Expr firstQueries = where(isFirstPrompt, 0, ends - numQueries);
  Expr isValid = (ends > 0) & (ends <= total);
  if (Expr counts = node.input("query_seqlens")) {
    counts = counts.toInt64().reshape({batch, 1});
    isValid = isValid & (counts >= 0) & (counts <= numQueries);
    isFirstPrompt = isFirstPrompt.like(0);
    firstQueries = ends - counts;
  }
  node.require((isValid & (firstQueries >= 0))
                   .reduce("ReduceMin", {0, 1}, /*keepDims=*/false),
               "seqlens_k does not suit {0} new tokens and "
               "total_sequence_length, which is {1}",
               {numQueries, total});
  // A layer that shares the cache of another brings no keys.
  node.require(equal(numNewKeys, numQueries) | equal(numNewKeys, 0),
               "there are {0} new keys for {1} queries",
               {numNewKeys, numQueries});
  starts = where(equal(numNewKeys, 0), ends, firstQueries);
  positions = firstQueries + node.iota(numQueries);
}

/// The position by which each token is turned.
static Expr getRotaryPositions(Node &node, const Step &step) {
  Expr positions = step.positions, given = node.input("position_ids");
  if (given && node.checkRank(given, "position_ids", 2, 2)) {
    // All sequences of a first prompt count on from the very first number.
    given = given.toInt64();
    positions =
        where(step.isFirstPrompt, given.gather(0, 0).gather(0, 0) + positions,
              given.slice(1, 0, positions.size(1)));
  }
  // Padding may lie beyond the tables.
  if (node.input("query_seqlens"))
    positions = where(step.positions < step.ends, positions, 0);
  if (given)
    requirePositions(node, positions);
  return positions;
}

/// Adds `fresh` to `past`, which are of one type.
static Cache extend(Node &node, const Step &step, Expr past, Expr fresh) {
  Expr room = past.size(2);
  if (!isSet(node, "sliding_window_cache")) {
    Expr used =
        node.input("query_seqlens")
            ? maximum(step.ends.reduce("ReduceMax", {0, 1}, /*keepDims=*/false),
                      0)
            : step.total;
    Expr present = node.emit("Append", {past, fresh, step.starts.flatten(),
                                        maximum(step.total, room), used});
    return {present,
            present.slice(2, 0, node.hasOutput(3) ? step.total : used),
            {}};
  }

  // A full cache drops all that the window no longer needs at once.
  int64_t window = node.getInt("local_window_size");
  node.checkRange("local_window_size", window, 1);
  node.require(room >= window,
               "the cache has {0} rows, expected at least local_window_size",
               {room});
  Expr dropped = maximum(room - window + 1, 1);
  auto getFirst = [&](Expr end) {
    return (maximum(end - room, 0) + dropped - 1) / dropped * dropped;
  };
  // The queries may need rows that this very call drops.
  Expr first = getFirst(step.starts), count = room + fresh.size(2);
  Expr rows = node.emit(
      "Append", {past, fresh, (step.starts - first).flatten(), count, count});
  Expr kept = gatherRows(
      rows, node.iota(past.size(0)).unsqueeze({1}),
      minimum(getFirst(step.ends) - first + node.iota(room), count - 1));
  return {
      node.emit("Append", {past, kept, node.integer(0).expand({past.size(0)}),
                           room, room}),
      rows, first};
}

/// As `extend`, for a cache of 8-bit or 4-bit integers.
static Cache extendQuantized(Node &node, const Step &step, Expr past,
                             Expr fresh, Expr scale) {
  int64_t bits = node.getInt("kv_cache_bit_width");
  Type byte = node.getTypes().getI8Type();
  if (!scale || !past || !isBytes(past) ||
      bits != (past.getElementType() == byte ? 8 : 4)) {
    node.error() << "expected a quantized cache to have a scale, and to be of "
                    "int8 with kv_cache_bit_width 8, or of uint8 with 4";
    return {fresh, fresh, {}};
  }
  scale =
      isSingle(scale)
          ? scale.reshape({}).castLike(fresh)
          : scale.reshape({fresh.size(1), 1, fresh.size(3)}).castLike(fresh);
  Expr values = narrow(node, fresh / scale, {}, byte);
  if (bits == 4) {
    Expr pairs = (values.clip(-8, 7) + 8)
                     .castLike(past)
                     .reshape({fresh.sizes(0, 3), fresh.size(3) / 2, 2});
    values = pairs.gather(4, 0) + pairs.gather(4, 1) * 16;
  }
  Cache cache = extend(node, step, past, values);
  cache.rows =
      scale * (bits == 4
                   ? unpack(cache.rows, bits, fresh.size(3)).castLike(fresh) - 8
                   : cache.rows.castLike(fresh));
  return cache;
}

/// `fresh` is `[batch, length, heads, width]`. The rest are names in the node.
static Cache updateCache(Node &node, const Step &step, Expr fresh,
                         StringRef pastName, StringRef mode,
                         StringRef scaleName) {
  Expr past = node.input(pastName), query = node.input("query");
  fresh = swapHeads(fresh);
  if (!node.checkRank(past, pastName, 4, 4))
    return {fresh, fresh, {}};
  if (node.has(mode) && node.getString(mode) != "NONE" &&
      node.checkChoice(mode, {"NONE", "PER_CHANNEL", "PER_TENSOR"}))
    return extendQuantized(node, step, past, fresh, node.input(scaleName));
  node.ignore(scaleName);
  fresh = fresh.castLike(query);
  return extend(node, step, past ? past : fresh.slice(2, 0, 0), fresh);
}

/// A softmax whose sum may have a further term, which no key gets.
static Expr weigh(Node &node, Expr scores) {
  Expr sink = node.input("head_sink");
  if (!isSet(node, "smooth_softmax") && !sink)
    return scores.apply("Softmax");
  sink = sink ? sink.castLike(scores).reshape({scores.sizes(1, 3), 1, 1})
              : scores.like(0);
  Expr most = maximum(scores.reduce("ReduceMax", {-1}), sink),
       powers = (scores - most).apply("Exp");
  return powers /
         (powers.reduce("ReduceSum", {-1}) + (sink - most).apply("Exp"));
}

/// Whether ONNX Runtime would take the keys a block at a time. That shows in
/// the results of queries that have nothing to attend to.
static bool isBlockwise(Node &node) {
  return node.input("query").getElementType().isF32() &&
         node.getFloat("softcap") == 0 && !isSet(node, "smooth_softmax") &&
         !node.input("head_sink") && !node.hasOutput(3);
}

/// `attention_bias` for the keys at `positions`, as
/// `[batch or 1, groups or 1, members or 1, length, keys]`.
static Expr readBias(Node &node, const Cache &keys, Expr positions) {
  Expr bias = node.input("attention_bias");
  if (!bias || !node.checkRank(bias, "attention_bias", 4, 4))
    return {};
  if (keys.first) {
    Expr columns = minimum(positions, bias.size(3) - 1).unsqueeze({1, 2});
    bias = bias.expand({columns.size(0), 1, 1, 1})
               .apply("GatherElements", {columns.expand({bias.sizes(1, 3), 1})},
                      {{"axis", 3}});
  }
  bias = bias.slice(3, 0, positions.size(1)).widen();
  if (bias.dim(1).is(1))
    return bias.unsqueeze({1});
  int64_t heads = node.getInt("num_heads"),
          groups = node.getInt("kv_num_heads");
  return bias.expand({1, heads, 1, 1})
      .reshape({bias.size(0), groups, heads / groups, bias.sizes(2)});
}

/// The heads of `q` that share a head of the keys and values are rows of one
/// product. Gives the result, and the scores that `qk_output` asks for.
static std::pair<Expr, Expr> attendInGroups(Node &node, const Step &step,
                                            Expr q, const Cache &keys, Expr v) {
  Expr k = keys.rows, groups = k.size(1), scale = getAttentionScale(node, q);
  Expr positions = node.iota(k.size(2)).unsqueeze({0});
  positions = keys.first ? keys.first + positions : positions;
  q = q.reshape({q.sizes(0, 2), groups, q.size(2) / groups, q.size(3)})
          .transpose({0, 2, 3, 1, 4});
  Expr scores =
      matmul(q, k.castLike(q).transpose({0, 1, 3, 2}).unsqueeze({2})) * scale;
  if (double cap = node.getFloat("softcap"); cap > 0)
    scores = (scores / cap).apply("Tanh") * cap;
  Expr bias = readBias(node, keys, positions);
  scores = bias ? scores + bias.castLike(q) : scores;

  // Each query sees the keys from `low` to `high`.
  Expr high = (isSet(node, "causal") ? minimum(step.positions, step.ends - 1)
                                     : step.ends - 1)
                  .unsqueeze({1, 2, 4});
  positions = positions.unsqueeze({1, 2, 3});
  Expr isSeen = positions <= high, seesAny;
  if (int64_t window = node.getInt("local_window_size"); window >= 0) {
    Expr low =
        (isBlockwise(node) ? step.positions.unsqueeze({1, 2, 4}) : high) +
        (1 - window);
    isSeen = isSeen & (positions >= low);
    seesAny = low <= high;
  }
  if (bias) {
    // A single key makes no block.
    Expr hidden = bias.like(-HUGE_VAL);
    if (isBlockwise(node))
      hidden = where(step.total > 1,
                     bias.like(std::numeric_limits<float>::lowest()), hidden);
    seesAny = (isSeen & ~(bias <= hidden)).reduce("ReduceMax", {-1});
  }

  Expr weights = weigh(node, where(isSeen, scores, -HUGE_VAL));
  Expr y = matmul(weights, v.castLike(q).unsqueeze({2})), shown;
  auto clear = [&](Expr x) { return seesAny ? where(seesAny, x, 0) : x; };
  if (int64_t stage = node.getInt("qk_output");
      node.hasOutput(3) && node.checkRange("qk_output", stage, 1, 2))
    shown =
        (stage == 1 ? where(isSeen, scores, 0) : clear(weights)).merge(1, 3);
  return {clear(y).transpose({0, 3, 1, 2, 4}).merge(2, 5), shown};
}

static bool checkGroupQueryAttention(Node &node) {
  for (StringRef name : {"query", "key", "value"})
    node.checkRank(node.input(name), name, 3, 3);
  int64_t heads = node.getInt("num_heads"),
          shared = node.getInt("kv_num_heads");
  if (!node.checkRange("num_heads", heads, 1) ||
      !node.checkRange("kv_num_heads", shared, 1) ||
      !node.checkRange("causal", node.getInt("causal"), 0, 1))
    return false;
  if (heads % shared != 0 ||
      bool(node.input("key")) != bool(node.input("value")) ||
      bool(node.input("past_key")) != bool(node.input("past_value")))
    node.error() << "expected num_heads to be a multiple of kv_num_heads, and "
                    "values wherever there are keys";
  if (!isSet(node, "causal") &&
      (node.getInt("local_window_size") >= 0 || node.input("query_seqlens")))
    node.error() << "local_window_size and query_seqlens need causal to be 1";
  if (isSet(node, "sliding_window_cache") &&
      (!node.input("past_key") || node.hasOutput(3)))
    node.error() << "sliding_window_cache needs past_key, and has no output_qk";
  if (isSet(node, "do_rotary") &&
      (!node.input("cos_cache") || !node.input("sin_cache")))
    node.error() << "do_rotary needs cos_cache and sin_cache";
  return !node.hasFailed();
}

static Exprs expandGroupQueryAttention(Node &node) {
  if (!checkGroupQueryAttention(node))
    return {};
  Expr query = node.input("query"), key = node.input("key");
  int64_t heads = node.getInt("num_heads"),
          shared = node.getInt("kv_num_heads");
  Expr q = splitHeads(query.widen(), key ? heads : heads + 2 * shared);
  Expr k =
      key ? splitHeads(key.widen(), shared) : q.slice(2, heads, heads + shared);
  Expr v = key ? splitHeads(node.input("value").widen(), shared)
               : q.slice(2, heads + shared, heads + 2 * shared);
  q = q.slice(2, 0, heads);
  // These are for q_norm_weight and k_norm_weight.
  node.ignore({"k_norm_epsilon", "q_norm_epsilon", "qk_norm_epsilon"});

  Step step(node, q.size(1), k.size(1), q.size(0));
  auto forKeys = [&](Expr x) {
    return x.slice(1, 0, k.size(1)).withExtent(1, k.size(1));
  };
  if (Expr cosines = node.input("cos_cache");
      isSet(node, "do_rotary") && node.checkRank(cosines, "cos_cache", 2, 2)) {
    Expr positions = getRotaryPositions(node, step);
    for (Expr *x : {&q, &k})
      *x = rotate(node, *x, x == &q ? positions : forKeys(positions), cosines,
                  node.input("sin_cache"), cosines.size(1),
                  isSet(node, "rotary_interleaved"));
  } else {
    node.ignore(
        {"cos_cache", "position_ids", "rotary_interleaved", "sin_cache"});
  }

  // A first prompt's padding enters the cache. Its weights are zeros, which
  // hide any value that is finite.
  Expr isToken = forKeys(step.positions < step.ends).unsqueeze({2, 3});
  if (node.input("query_seqlens")) {
    k = where(isToken, k, 0);
    v = where(isToken, v, 0);
  } else {
    v = where(isToken | (v.apply("Abs") < HUGE_VAL), v, 0);
  }
  Cache keys =
      updateCache(node, step, k, "past_key", "k_quant_type", "k_scale");
  Cache values =
      updateCache(node, step, v, "past_value", "v_quant_type", "v_scale");
  if (node.hasFailed())
    return {};
  auto [y, scores] = attendInGroups(node, step, q, keys, values.rows);
  return {y.castLike(query), keys.present, values.present,
          scores ? scores.castLike(query) : scores};
}

void populateContribDecoder(Operators &operators) {
  using namespace vendor;
  addVendorOp(operators, "GroupQueryAttention",
              {{{"query", Floats},
                {"key", Floats, Optional},
                {"value", Floats, Optional},
                {"past_key", Numbers, Optional},
                {"past_value", Numbers, Optional},
                {"seqlens_k", Integers},
                {"total_sequence_length", Integers},
                {"cos_cache", Floats, Optional},
                {"sin_cache", Floats, Optional},
                {"position_ids", Integers, Optional},
                {"attention_bias", Floats, Optional},
                {"head_sink", Floats, Optional},
                {"k_scale", Floats, Optional},
                {"v_scale", Floats, Optional},
                {"q_norm_weight", Floats, Optional},
                {"k_norm_weight", Floats, Optional},
                {"query_seqlens", Integers, Optional}},
               {{"causal", AttrKind::Int, 1},
                {"do_rotary", AttrKind::Int},
                {"k_quant_type", AttrKind::String},
                {"kv_cache_bit_width", AttrKind::Int, 0},
                {"kv_num_heads", AttrKind::Int},
                {"local_window_size", AttrKind::Int, -1},
                {"num_heads", AttrKind::Int},
                {"qk_output", AttrKind::Int},
                {"rotary_interleaved", AttrKind::Int},
                {"scale", AttrKind::Float},
                {"sliding_window_cache", AttrKind::Int},
                {"smooth_softmax", AttrKind::Int},
                {"softcap", AttrKind::Float},
                {"v_quant_type", AttrKind::String}}},
              expandGroupQueryAttention);
  for (StringRef type : {"MRotaryEmbedding", "RotaryEmbedding"})
    addVendorOp(operators, type,
                {{{"input", Floats},
                  {"position_ids", Integers},
                  {"cos_cache", Floats},
                  {"sin_cache", Floats}},
                 {{"interleaved", AttrKind::Int},
                  {"mrope_layout", AttrKind::Int},
                  {"mrope_section", AttrKind::IntList},
                  {"num_heads", AttrKind::Int},
                  {"rotary_embedding_dim", AttrKind::Int},
                  {"scale", AttrKind::Float}}},
                expandRotaryEmbedding);
}

} // namespace onnxcc::legalize
