//===- Experts.cpp - Mixtures of experts ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

#include "onnxcc/Frontend/Legalize/Quantization.h"
#include "onnxcc/Support/Codebooks.h"

#include <numeric>

using namespace mlir;

namespace onnxcc::legalize {

/// Each has nodes of its own.
static constexpr int64_t maxExperts = 4096;

/// The `count` greatest along the last axis, and their places.
static Exprs takeBest(Expr x, Operand count) {
  Node &node = x.getNode();
  return node.emit(2, "TopK", {x, node.list({count})});
}

static Expr pickColumns(Expr x, Expr places) {
  return x.apply("GatherElements", {places}, {{"axis", -1}});
}

//===----------------------------------------------------------------------===//
// The weights of one expert
//===----------------------------------------------------------------------===//

static Expr getIntegerWeights(Node &node, const std::string &layer,
                              int64_t expert, int64_t depth) {
  int64_t bits = node.getInt(layer + "_expert_weight_bits",
                             node.getInt("expert_weight_bits"));
  Expr bytes = node.input(layer + "_experts_weights").gather(0, expert);
  Expr scales = node.input(layer + "_scales").gather(0, expert).toFloat(),
       zeros = node.input(layer + "_zero_points");
  if ((bits != 2 && bits != 4 && bits != 8) || depth * bits % 8 != 0) {
    node.error() << "the weights have " << bits
                 << " bits, expected 2, 4 or 8, and rows of whole bytes";
    return scales;
  }
  bool isBlocked = scales.rank() == 2 && !scales.dim(1).is(1);
  Expr rows = scales.size(0);
  // One scale for a row is that of blocks of any size.
  int64_t size = isBlocked
                     ? depth / std::max<int64_t>(
                                   scales.size(1).getConstant().value_or(1), 1)
                     : std::gcd<int64_t>(depth, 128);
  node.ignore({"block_size"});
  if (!node.checkRange("the size of a block", size, 1))
    return scales;
  Expr shape = node.list({rows, depth / size});
  if (zeros) {
    zeros = zeros.gather(0, expert);
    zeros = zeros.rank() == 2
                ? unpack(zeros, bits, scales.flatten().size(0) / rows)
                : unpack(zeros, bits, rows).unsqueeze({1});
  }
  constexpr int64_t int8Level = 4;
  bool roundsInput = node.getInt("accuracy_level") == int8Level && bits == 4;
  return node.emit("DequantizeBlocks",
                   {bytes.reshape({shape, size * bits / 8}),
                    scales.reshape({rows, -1}).expand({shape}),
                    (zeros ? zeros.toFloat() : scales.like(1 << (bits - 1)))
                        .expand({shape})},
                   {{"bits", bits},
                    {"columns", depth},
                    {"integer_products", isBlocked && roundsInput}});
}

/// The file has them as `[depth, rows]`, with two rows in each byte.
static Expr getFloatWeights(Node &node, const std::string &layer,
                            int64_t expert, int64_t depth) {
  Expr stored = node.input(layer + "_experts_weights")
                    .gather(0, expert)
                    .reshape({depth / 2, 2, -1});
  Expr even = stored.gather(1, 0), odd = stored.gather(1, 1);
  Expr bytes = stack({even % 16 + odd * 16, even / 16 + odd / 16 * 16}, 2)
                   .merge(1, 3)
                   .transpose({1, 0});
  Expr scales = node.input(layer + "_scales").gather(0, expert).toFloat();
  if (Expr overall = node.input(layer + "_global_scale"))
    scales = scales * overall.gather(0, expert).toFloat();
  node.ignore({"block_size"});
  return node.emit("DequantizeBlocks",
                   {bytes.reshape({scales.sizes(), -1}), scales,
                    scales.like(0).expand({scales.sizes()})},
                   {{"bits", 4},
                    {"columns", depth},
                    {"integer_products", 0},
                    {"codebook", static_cast<int64_t>(Codebook::Float4)}});
}

/// `x` through the layer "fc1", "fc2" or "fc3" of an expert.
static Expr project(Node &node, const std::string &layer, int64_t expert,
                    Expr x) {
  Expr weights;
  if (node.type == "MoE") {
    // Old files give the two extents in the other order, for the same memory.
    weights = node.input(layer + "_experts_weights")
                  .gather(0, expert)
                  .reshape({-1, x.size(1)})
                  .castLike(x);
  } else if (!node.input(layer + "_scales") || !x.dim(1).isConstant()) {
    node.error() << "expected " << layer
                 << "_scales, and weights of a static shape";
    return x;
  } else {
    auto get = node.getString("quant_type").ends_with("fp4")
                   ? getFloatWeights
                   : getIntegerWeights;
    weights = get(node, layer, expert, x.dim(1).getConstant());
  }
  Expr y = matmul(x, weights.transpose({1, 0})),
       bias = node.input(layer + "_experts_bias");
  return bias ? y + bias.gather(0, expert).castLike(y) : y;
}

//===----------------------------------------------------------------------===//
// MoE and QMoE
//===----------------------------------------------------------------------===//

static Expr applySwiGLU(Node &node, Expr gate, Expr linear) {
  double limit = node.getFloat("swiglu_limit", HUGE_VAL);
  bool limitsResult = node.getInt("swiglu_limit_after_activation");
  gate = limitsResult ? gate : minimum(gate, limit);
  gate = gate * (gate * node.getFloat("activation_alpha")).apply("Sigmoid");
  return (limitsResult ? minimum(gate, limit) : gate) *
         (linear.clip(-limit, limit) + node.getFloat("activation_beta"));
}

static Expr runExpert(Node &node, int64_t expert, Expr x) {
  StringRef activation =
      node.has("activation_type") ? node.getString("activation_type") : "relu";
  Expr y = project(node, "fc1", expert, x);
  Expr linear = node.input("fc3_experts_weights")
                    ? project(node, "fc3", expert, x)
                    : Expr();
  if (activation.ends_with("glu") && !linear) {
    // The gates alternate with the linear terms, or else come before them.
    int64_t axis = node.getInt("swiglu_fusion") == 2 ? 1 : 2;
    Expr half = y.size(1) / 2;
    Expr pairs = axis == 1 ? y.reshape({y.size(0), 2, half})
                           : y.reshape({y.size(0), half, 2});
    y = pairs.gather(axis, 0);
    linear = pairs.gather(axis, 1);
  }
  if (activation == "swiglu")
    return project(node, "fc2", expert, applySwiGLU(node, y, linear));
  y = activation == "relu"   ? y.apply("Relu")
      : activation == "silu" ? y * y.apply("Sigmoid")
      : activation == "gelu" || activation == "geglu"
          ? y.apply("Gelu", {}, {{"approximate", StringRef("tanh")}})
          : y;
  return project(node, "fc2", expert, linear ? y * linear : y);
}

/// Each token's experts, and their shares of its result.
static std::pair<Expr, Expr> route(Node &node, Expr logits, int64_t count) {
  Exprs best = takeBest(logits, count);
  bool normalizes = node.getInt("normalize_routing_weights");
  Expr given = node.input("router_weights");
  if (!given)
    return {best[1], normalizes || node.type == "QMoE"
                         ? best[0].apply("Softmax")
                         : pickColumns(logits.apply("Softmax"), best[1])};
  Expr shares = pickColumns(given.toFloat().reshape({logits.sizes()}), best[1]);
  Expr total = shares.reduce("ReduceSum", {1});
  return {best[1],
          normalizes ? where(equal(total, 0), 0, shares / total) : shares};
}

/// The tokens are sorted by expert, so that each multiplies only its own rows.
static Exprs expandMoE(Node &node) {
  Expr input = node.input("input"), weights = node.input("fc1_experts_weights");
  if (!node.checkRank(input, "input", 2, 3) ||
      !node.checkRank(weights, "fc1_experts_weights", 3, 3) ||
      !node.checkRank(node.input("fc2_experts_weights"), "fc2_experts_weights",
                      3, 3) ||
      (node.has("activation_type") &&
       !node.checkChoice("activation_type", {"geglu", "gelu", "identity",
                                             "relu", "silu", "swiglu"})) ||
      (node.has("quant_type") &&
       !node.checkChoice("quant_type", {"fp4", "int", "nvfp4"})))
    return {};
  if (!weights.dim(0).isConstant())
    return node.refuse("the number of experts is known only at run time");
  int64_t experts = weights.dim(0).getConstant(), count = node.getInt("k");
  if (!node.checkRange("the number of experts", experts, 1, maxExperts) ||
      !node.checkRange("k", count, 1, experts) ||
      !node.checkRange("weights_prepacked", node.getInt("weights_prepacked"),
                       -1, node.getString("quant_type") == "nvfp4" ? 0 : 1))
    return {};
  node.ignore({"accuracy_level", "activation_alpha", "activation_beta",
               "expert_weight_bits", "fc3_expert_weight_bits", "swiglu_fusion",
               "swiglu_limit"});

  // These are for activations of 8 bits, and for a router that only a GPU has.
  node.ignore({"fc1_act_block_scale", "fc1_act_scale", "fc2_act_block_scale",
               "fc2_act_scale", "use_sparse_mixer"});

  Expr x = input.widen().merge(0, input.rank() - 1);
  if (Expr last =
          node.input(node.type == "MoE" ? "fc2_experts_bias" : "fc2_scales");
      last && last.rank() > 1 && !x.dim(1).isConstant())
    x = x.withExtent(1, last.size(1));
  auto [chosen, shares] = route(
      node, node.input("router_probs").toFloat().reshape({x.size(0), experts}),
      count);
  chosen = chosen.flatten();
  Expr total = chosen.size(0), order = takeBest(-chosen, total)[1];
  Expr rows = x.gather(0, order / count);
  Expr counts = node.integer(0).expand({experts}).apply(
      "ScatterElements", {chosen, node.integer(1).expand({total})},
      {{"reduction", StringRef("add")}});
  Expr ends = counts.apply("CumSum", {0}), starts = ends - counts;
  Exprs parts;
  for (int64_t expert = 0; expert < experts && !node.hasFailed(); ++expert)
    parts.push_back(runExpert(
        node, expert,
        rows.slice(0, starts.gather(0, expert), ends.gather(0, expert))));
  if (node.hasFailed())
    return {};
  Expr places = order.apply("ScatterElements", {order, node.iota(total)})
                    .reshape({x.size(0), count});
  Expr terms = concat(parts, 0).withExtent(0, total).gather(0, places) *
               shares.castLike(x).unsqueeze({2});
  return {terms.reduce("ReduceSum", {1}, /*keepDims=*/false)
              .reshape({input.sizes()})
              .castLike(input)};
}

/// The best experts of the best groups get the logarithms of their scores.
static Exprs expandGroupRouter(Node &node) {
  Expr logits = node.input("logits"),
       projection = node.input("projection_weight");
  int64_t groups = node.getInt("n_group"), count = node.getInt("top_k");
  int64_t summed = node.getInt("group_topk"), kept = node.getInt("topk_group");
  double sentinel = node.getFloat("router_sentinel");
  if (!node.checkRank(logits, "logits", 1) ||
      !node.checkRank(projection, "projection_weight", 2, 2) ||
      !node.checkRange("n_group", groups, 1) ||
      !node.checkRange("topk_group", kept, 1) ||
      !node.checkRange("group_topk", summed, 1) ||
      !node.checkRange("top_k", count, 1))
    return {};
  Expr x = logits.toFloat().merge(0, logits.rank() - 1);
  Expr scores =
      (projection ? matmul(x, projection.toFloat().transpose({1, 0})) : x)
          .apply("Sigmoid");
  Expr biased = scores + node.input("expert_bias").toFloat();
  if (!node.hasOutput(0))
    return {Expr(), biased, scores};
  auto markBest = [&](Expr values, Operand number) {
    Expr places = takeBest(values, minimum(number, values.size(1)))[1];
    Type truth = node.getTypes().getI1Type();
    return node.scalar(0, truth)
        .expand({values.sizes()})
        .apply("ScatterElements",
               {places, node.scalar(1, truth).expand({places.sizes()})},
               {{"axis", 1}});
  };
  Expr members = biased.reshape({x.size(0), groups, biased.size(1) / groups});
  Expr merits = takeBest(members, minimum(members.size(2), summed))[0].reduce(
      "ReduceSum", {2}, /*keepDims=*/false);
  Expr eligible =
      where(markBest(merits, kept).unsqueeze({2}), members, -HUGE_VAL)
          .reshape({biased.sizes()});
  return {where(markBest(eligible, count), maximum(scores, 1e-20).apply("Log"),
                sentinel)
              .castLike(logits),
          biased, scores};
}

void populateContribExperts(Operators &operators) {
  using namespace vendor;
  std::vector<vendor::Attribute> attributes = {
      {"activation_alpha", AttrKind::Float, 1},
      {"activation_beta", AttrKind::Float, 0},
      {"activation_type", AttrKind::String},
      {"k", AttrKind::Int, 1},
      {"normalize_routing_weights", AttrKind::Int},
      {"swiglu_fusion", AttrKind::Int},
      {"swiglu_limit", AttrKind::Float},
      {"swiglu_limit_after_activation", AttrKind::Int, 0},
      {"use_sparse_mixer", AttrKind::Int, 0}};
  addVendorOp(operators, "MoE",
              {{{"input", Floats},
                {"router_probs", Floats},
                {"fc1_experts_weights", Floats},
                {"fc1_experts_bias", Floats, Optional},
                {"fc2_experts_weights", Floats},
                {"fc2_experts_bias", Floats, Optional},
                {"fc3_experts_weights", Floats, Optional},
                {"fc3_experts_bias", Floats, Optional}},
               attributes},
              expandMoE);
  attributes.insert(attributes.end(),
                    {{"accuracy_level", AttrKind::Int},
                     {"expert_weight_bits", AttrKind::Int, 4},
                     {"fc1_expert_weight_bits", AttrKind::Int},
                     {"fc2_expert_weight_bits", AttrKind::Int},
                     {"fc3_expert_weight_bits", AttrKind::Int},
                     {"quant_type", AttrKind::String},
                     {"weights_prepacked", AttrKind::Int}});
  addVendorOp(operators, "QMoE",
              {{{"input", Floats},
                {"router_probs", Floats},
                {"fc1_experts_weights", Bytes},
                {"fc1_scales", Floats, Optional},
                {"fc1_experts_bias", Floats, Optional},
                {"fc2_experts_weights", Bytes},
                {"fc2_scales", Floats, Optional},
                {"fc2_experts_bias", Floats, Optional},
                {"fc3_experts_weights", Bytes, Optional},
                {"fc3_scales", Floats, Optional},
                {"fc3_experts_bias", Floats, Optional},
                {"fc1_zero_points", Bytes, Optional},
                {"fc2_zero_points", Bytes, Optional},
                {"fc3_zero_points", Bytes, Optional},
                {"router_weights", Floats, Optional},
                {"fc1_global_scale", Floats, Optional},
                {"fc2_global_scale", Floats, Optional},
                {"fc1_act_scale", Floats, Optional},
                {"fc2_act_scale", Floats, Optional},
                {"fc1_act_block_scale", Floats, Optional},
                {"fc2_act_block_scale", Floats, Optional}},
               attributes},
              expandMoE);
  addVendorOp(operators, "MoEGroupRouter",
              {{{"logits", Floats},
                {"expert_bias", Floats},
                {"projection_weight", Floats, Optional}},
               {{"group_topk", AttrKind::Int, 2},
                {"n_group", AttrKind::Int, 1},
                {"router_sentinel", AttrKind::Float, -10000},
                {"top_k", AttrKind::Int},
                {"topk_group", AttrKind::Int, 1}}},
              expandGroupRouter);
}

} // namespace onnxcc::legalize
