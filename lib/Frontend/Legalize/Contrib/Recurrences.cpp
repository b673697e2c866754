//===- Recurrences.cpp - Linear attention and causal convolutions ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each is one of the standard's two operators, on inputs of another layout.
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

//===----------------------------------------------------------------------===//
// Linear attention
//===----------------------------------------------------------------------===//

/// Each head of `x`, which is `[batch, length, heads, width]`, as often as
/// makes `heads` of them.
static Expr repeatHeads(Expr x, Operand heads) {
  return x.unsqueeze({3})
      .expand({heads / x.size(2), 1})
      .merge(2, 4)
      .withExtent(2, heads);
}

namespace {
/// The operands of the standard's LinearAttention. The first three have an axis
/// for the heads.
struct Recurrence {
  /// The output, with an axis for the heads, the last state, and all states.
  Exprs run(Node &node, size_t numOutputs) const;
  /// Likewise for a symbolic number of heads, each of which becomes a sequence.
  Exprs runAsBatch(Node &node, size_t numOutputs) const;

  Expr q, k, v, state, decay, beta;
};
} // namespace

Exprs Recurrence::run(Node &node, size_t numOutputs) const {
  std::optional<int64_t> queries = q.size(2).getConstant(),
                         values = v.size(2).getConstant();
  if (!queries || !values)
    return runAsBatch(node, numOutputs);
  int64_t heads = std::max(*queries, *values);
  StringRef rule =
      node.has("update_rule") ? node.getString("update_rule") : "gated_delta";
  SmallVector<Attr> attrs = node.pick({"scale"});
  attrs.append({{"update_rule", rule},
                {"q_num_heads", heads},
                {"kv_num_heads", *values}});
  node.ignore({"chunk_size"});
  Exprs results = node.emit(numOutputs, "LinearAttention",
                            {repeatHeads(q, heads).merge(2, 4),
                             repeatHeads(k, *values).merge(2, 4), v.merge(2, 4),
                             state, rule.starts_with("gated") ? decay : Expr(),
                             rule.ends_with("delta") ? beta : Expr()},
                            attrs);
  results[0] = splitHeads(results[0], heads);
  return results;
}

Exprs Recurrence::runAsBatch(Node &node, size_t numOutputs) const {
  if (node.hasFailed())
    return Exprs(numOutputs, q);
  Expr batch = v.size(0), heads = maximum(q.size(2), v.size(2));
  auto fold = [&](Expr x) {
    return repeatHeads(x, heads).moveAxis(2, 1).merge(0, 2);
  };
  auto foldGate = [&](Expr x) {
    return x ? fold(x.reshape({x.sizes(0, 2), minimum(x.size(2), v.size(2)),
                               maximum(x.size(2) / v.size(2), 1)}))
             : x;
  };
  Expr group = heads / v.size(2);
  Exprs results = Recurrence{fold(q).unsqueeze({2}),
                             fold(k).unsqueeze({2}),
                             fold(v).unsqueeze({2}),
                             state ? state.unsqueeze({2})
                                         .expand({group, 1, 1})
                                         .merge(0, 3)
                                         .unsqueeze({1})
                                   : state,
                             foldGate(decay),
                             foldGate(beta)}
                      .run(node, numOutputs);
  for (auto [index, y] : llvm::enumerate(results)) {
    y = y.squeeze({index == 1 ? 1 : 2});
    y = y.reshape({batch, heads, y.sizes(1)});
    y = index ? y.slice(1, 0, heads, group).withExtent(1, v.size(2)) : y;
    y = index == 1 ? y : y.moveAxis(1, 2);
  }
  return results;
}

static Exprs expandLinearAttention(Node &node) {
  Expr query = node.input("query"), key = node.input("key");
  int64_t queries = node.getInt("q_num_heads"),
          values = node.getInt("kv_num_heads");
  for (StringRef name : {"query", "key", "value"})
    node.checkRank(node.input(name), name, 3, 3);
  if (!node.checkRange("q_num_heads", queries, 1) ||
      !node.checkRange("kv_num_heads", values, 1))
    return {};
  node.ignore({"beta", "decay"});
  Expr q = splitHeads(query, queries);
  // The keys may have fewer heads than the values.
  Expr k = key.reshape({key.sizes(0, 2), key.size(2) / q.size(3), q.size(3)});
  Exprs results = Recurrence{q,
                             k,
                             splitHeads(node.input("value"), values),
                             node.input("past_state"),
                             node.input("decay"),
                             node.input("beta")}
                      .run(node, 2);
  return {results[0].merge(2, 4), results[1]};
}

/// The logarithm of the decay, as `[batch, length, heads, 1 or width]`.
static Expr activateGate(Node &node, Expr x) {
  StringRef kind = node.getString("gate_activation");
  x = x.rank() == 3 ? x.unsqueeze({3}) : x;
  Expr rate = node.input("a_log"), bias = node.input("dt_bias");
  double bound = node.getFloat("gate_lower_bound");
  if (kind.empty() || kind == "none" ||
      !node.checkChoice("gate_activation",
                        {"kda", "none", "qwen", "sigmoid", "softplus"})) {
    node.ignore({"a_log", "dt_bias"});
    return x;
  }
  rate = rate ? rate.toFloat().apply("Exp").reshape({x.size(2), 1}) : x.like(1);
  x = bias ? x + bias.toFloat().reshape({x.size(2), -1}) : x;
  return kind == "softplus" || kind == "qwen"
             ? -rate * x.apply("Softplus")
             : (rate * x).apply("Sigmoid") * bound;
}

/// The decays, the keys and the corrections of the first `count` tokens.
static Expr captureUpdates(Node &node, Recurrence r, int64_t count,
                           Expr lengths) {
  for (Expr *x : {&r.q, &r.k, &r.v, &r.decay, &r.beta})
    if (*x)
      *x = x->pad(1, 0, count, {}).slice(1, 0, count).withExtent(1, count);
  Expr heads = r.v.size(2);
  StringRef rule =
      node.has("update_rule") ? node.getString("update_rule") : "gated_delta";
  Expr decay = r.decay && rule.starts_with("gated")
                   ? r.decay.reshape({r.v.sizes(0, 3), r.decay.size(2) / heads})
                         .apply("Exp")
                   : r.v.like(1).expand({r.v.sizes(0, 3), 1});
  Expr correction = r.v;
  if (rule.ends_with("delta") && r.beta) {
    Expr states = r.run(node, 3)[2];
    Expr first = r.state ? r.state.unsqueeze({1})
                         : r.v.like(0).expand({states.slice(1, 0, 1).sizes()});
    Expr before = concat({first, states.slice(1, 0, count - 1)}, 1) *
                  decay.unsqueeze({4});
    Expr keys = repeatHeads(r.k, heads).unsqueeze({3});
    correction =
        r.beta.unsqueeze({3}) * (r.v - matmul(keys, before).squeeze({3}));
  }
  if (Expr wanted = node.input("capture_count"))
    lengths = minimum(lengths, wanted.toInt64());
  Expr isCaptured =
      node.iota(count).along(1, 4) < lengths.reshape({-1, 1, 1, 1});
  auto keep = [&](Expr x) { return where(isCaptured, x, 0).merge(1, 4); };
  Expr all = concat({keep(decay), keep(r.k), keep(correction)}, 1);
  Expr isActive = node.input("state_update_active");
  return isActive ? where(equal(isActive, 0), 0, all) : all;
}

static Exprs expandGatedDeltaNet(Node &node) {
  Expr query = node.input("query"), offsets = node.input("cu_seqlens"),
       state = node.input("initial_state");
  bool isJoined = !node.input("key");
  int64_t capacity = node.getInt("state_update_capacity");
  if (!node.checkRank(query, "query", 3 - isJoined,
                      4 - isJoined - bool(offsets)) ||
      !node.checkRank(state, "initial_state", 4, 4) ||
      !node.checkRange("state_update_capacity", capacity, 0, 8))
    return {};
  bool hasBatch = query.rank() == 4 - isJoined;
  if (isJoined == bool(node.input("value")) ||
      (!state && (isJoined || (!hasBatch && !offsets))))
    return node.refuse(
        "expected key and value together, and initial_state where "
        "nothing else gives the heads or the batch");
  std::optional<Packed> packed;
  if (offsets)
    packed.emplace(node, offsets, query.size(0));
  auto get = [&](StringRef name) {
    Expr x = node.input(name);
    if (!x || !node.checkRank(x, name, 2 + hasBatch))
      return x;
    x = x.toFloat();
    return hasBatch ? x
           : packed
               ? packed->spread(x)
               : x.reshape({state.size(0),
                            x.size(0) / maximum(state.size(0), 1), x.sizes(1)});
  };
  Recurrence r = {
      get("query"), get("key"),
      get("value"), state ? state.toFloat().transpose({0, 1, 3, 2}) : state,
      get("decay"), get("beta")};
  if (isJoined) {
    Expr all = r.q, width = (all.size(2) - state.size(1) * state.size(2)) / 2;
    auto take = [&](Operand start, Operand end, Expr head) {
      Expr part = all.slice(2, start, end);
      return part.reshape({all.sizes(0, 2), part.size(2) / head, head});
    };
    r.q = take(0, width, state.size(3));
    r.k = take(width, 2 * width, state.size(3));
    r.v = take(2 * width, INT64_MAX, state.size(2));
  }
  if (!node.checkRank(r.k, "key", 4, 4) ||
      !node.checkRank(r.v, "value", 4, 4) ||
      !node.checkRank(r.decay, "decay", 3, 4) ||
      !node.checkRank(r.beta, "beta", 3, 3))
    return {};
  // Kimi's delta attention has an epsilon of its own.
  StringRef activation = node.getString("gate_activation");
  double epsilon =
      activation == "kda" || activation == "sigmoid" ? 1e-6 : 1e-12;
  if (node.getInt("qk_l2_norm"))
    for (Expr *x : {&r.q, &r.k})
      *x = *x / ((*x * *x).reduce("ReduceSum", {3}) + epsilon).apply("Sqrt");
  if (node.has("beta_activation") &&
      node.checkChoice("beta_activation", {"none", "sigmoid"}) &&
      node.getString("beta_activation") == "sigmoid" && r.beta)
    r.beta = r.beta.apply("Sigmoid");
  if (r.decay)
    r.decay = activateGate(node, r.decay).merge(2, 4);
  else
    node.ignore({"a_log", "dt_bias", "gate_activation", "gate_lower_bound"});
  // Padding has no key, and must not decay the state.
  if (r.decay && packed)
    r.decay = where(packed->isToken.unsqueeze({2}), r.decay, 0);

  Exprs results = r.run(node, 2);
  Expr y = hasBatch ? results[0]
           : packed ? packed->collect(results[0]).withExtent(0, query.size(0))
                    : results[0].merge(0, 2);
  if (!capacity)
    node.ignore({"state_update_active"});
  return {y.castLike(query), results[1].transpose({0, 1, 3, 2}),
          capacity ? captureUpdates(node, r, capacity,
                                    packed ? packed->lengths : r.v.size(1))
                   : r.v.like(0).expand({r.v.size(0), 0})};
}

//===----------------------------------------------------------------------===//
// Causal convolutions
//===----------------------------------------------------------------------===//

static Exprs convolve(Node &node, Expr x, Expr past) {
  return node.emit(2, "CausalConvWithState",
                   {x, node.input("weight"), node.input("bias"), past},
                   node.pick({"activation", "dilation"}));
}

static Exprs expandCausalConv(Node &node) {
  Expr x = node.input("input"), past = node.input("past_state");
  if (!node.getInt("channels_last"))
    return convolve(node, x, past);
  if (!node.checkRank(x, "input", 3) || !node.checkRank(past, "past_state", 3))
    return {};
  auto toFirst = [](Expr y) {
    return y ? y.merge(2, y.rank()).transpose({0, 2, 1}) : y;
  };
  Exprs results = convolve(node, toFirst(x), toFirst(past));
  for (Expr &y : results)
    y = y.transpose({0, 2, 1}).reshape({y.size(0), y.size(2), x.sizes(2)});
  return results;
}

static Exprs expandVarlenCausalConv(Node &node) {
  Expr input = node.input("input"), past = node.input("initial_state"),
       counts = node.input("capture_count");
  int64_t capacity = node.getInt("state_update_capacity");
  if (!node.checkRank(input, "input", 2, 2) ||
      !node.checkRank(past, "initial_state", 3, 3) ||
      !node.checkRange("state_update_capacity", capacity, 0, 8))
    return {};
  Packed packed(node, node.input("cumulative_sequence_length"), input.size(0));
  Expr x = packed.spread(input);
  Expr y = convolve(node, x.transpose({0, 2, 1}), past)[0].transpose({0, 2, 1});
  Expr state = takeFrom(concat({past.transpose({0, 2, 1}), x}, 1),
                        packed.lengths, past.size(2));
  Expr captured =
      x.pad(1, 0, capacity, {}).slice(1, 0, capacity).withExtent(1, capacity);
  if (counts)
    captured =
        where(node.iota(capacity).unsqueeze({1}) < counts.toInt64().along(0, 3),
              captured, 0);
  return {packed.collect(y).withExtent(0, input.size(0)),
          state.transpose({0, 2, 1}), captured};
}

void populateContribRecurrences(Operators &operators) {
  using namespace vendor;
  addVendorOp(operators, "CausalConvWithState",
              {{{"input", Floats},
                {"weight", Floats},
                {"bias", Floats, Optional},
                {"past_state", Floats, Optional}},
               {{"activation", AttrKind::String},
                {"channels_last", AttrKind::Int},
                {"dilation", AttrKind::Int},
                {"input_channel_offset", AttrKind::Int, 0},
                {"input_channels", AttrKind::Int, 0},
                {"ndim", AttrKind::Int, 1},
                {"state_channels_last", AttrKind::Int, -1},
                {"state_length", AttrKind::Int, 0},
                {"state_update_capacity", AttrKind::Int, 0},
                {"state_window", AttrKind::Int, 0}}},
              expandCausalConv);
  addVendorOp(operators, "GatedDeltaNet",
              {{{"query", Floats},
                {"key", Floats, Optional},
                {"value", Floats, Optional},
                {"cu_seqlens", Integers, Optional},
                {"decay", Floats, Optional},
                {"beta", Floats, Optional},
                {"initial_state", Floats, Optional},
                {"a_log", Floats, Optional},
                {"dt_bias", Floats, Optional},
                {"capture_count", Integers, Optional},
                {"state_update_active", Integers, Optional}},
               {{"beta_activation", AttrKind::String},
                {"chunk_size", AttrKind::Int},
                {"gate_activation", AttrKind::String},
                {"gate_lower_bound", AttrKind::Float, -5},
                {"qk_l2_norm", AttrKind::Int},
                {"scale", AttrKind::Float},
                {"state_update_capacity", AttrKind::Int},
                {"update_rule", AttrKind::String}}},
              expandGatedDeltaNet);
  addVendorOp(operators, "LinearAttention",
              {{{"query", Floats},
                {"key", Floats},
                {"value", Floats},
                {"past_state", Floats, Optional},
                {"decay", Floats, Optional},
                {"beta", Floats, Optional}},
               {{"chunk_size", AttrKind::Int},
                {"kv_num_heads", AttrKind::Int},
                {"q_num_heads", AttrKind::Int},
                {"scale", AttrKind::Float},
                {"state_window", AttrKind::Int, 0},
                {"update_rule", AttrKind::String}}},
              expandLinearAttention);
  addVendorOp(operators, "VarlenCausalConvWithState",
              {{{"input", Floats},
                {"weight", Floats},
                {"cumulative_sequence_length", Integers},
                {"bias", Floats, Optional},
                {"initial_state", Floats},
                {"capture_count", Integers, Optional},
                {"kernel_delta", Floats, Optional},
                {"previous_mask", Floats, Optional}},
               {{"activation", AttrKind::String},
                {"delta_offset", AttrKind::Int, 0},
                {"dilation", AttrKind::Int},
                {"group_size", AttrKind::Int, 1},
                {"state_update_capacity", AttrKind::Int}}},
              expandVarlenCausalConv);
}

} // namespace onnxcc::legalize
