//===- Gates.cpp - Gated activations and norms of decoders ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

static Expr getFloats(Node &node, StringRef name) {
  Expr x = node.input(name);
  return x ? x.toFloat() : x;
}

static Expr normalizeRows(Node &node, Expr x) {
  return normalizeSquares(x, x.rank() - 1, node.getFloat("epsilon")).first;
}

/// `x` with its last axis as `count` equal parts.
static Expr splitLast(Expr x, Operand count) {
  return x.reshape({x.sizes(0, x.rank() - 1), count, x.size(-1) / count});
}

static Exprs expandGatedAdd(Node &node) {
  Expr gate = node.input("gate");
  if (Expr weight = node.input("gate_weight"))
    gate = matmul(gate, weight).apply("Sigmoid");
  return {node.input("X") + node.input("Y") * gate};
}

static Exprs expandGatedRMSNorm(Node &node) {
  Expr x = node.input("X"), scale = getFloats(node, "scale"),
       gate = getFloats(node, "gate");
  if (!node.checkRank(x, "X", 1) || !node.checkRank(scale, "scale", 1, 1) ||
      (node.has("activation") &&
       !node.checkChoice("activation", {"sigmoid", "silu", "swish"})))
    return {};
  Expr rows = x.toFloat().reshape(
      {x.sizes(0, x.rank() - 1), x.size(-1) / scale.size(0), scale.size(0)});
  Expr opening = gate.apply("Sigmoid");
  if (node.getString("activation") != "sigmoid")
    opening = opening * gate;
  return {((normalizeRows(node, rows) * scale).reshape({x.sizes()}) * opening)
              .castLike(x)};
}

static Exprs expandLinearAttentionGate(Node &node) {
  Expr a = node.input("a"), b = node.input("b");
  Expr decay = getFloats(node, "decay_scale") *
               (a.toFloat() + getFloats(node, "dt_bias")).apply("Softplus");
  return {decay.castLike(a), b ? b.apply("Sigmoid") : b};
}

static Exprs expandScaledSiLU(Node &node) {
  Expr x = node.input("X"), scale = getFloats(node, "scale");
  Expr alpha =
      node.scalar(node.getFloat("alpha"), node.getTypes().getF32Type());
  Expr z = x.toFloat() * (scale ? scale.reshape({}) : alpha);
  return {(z * z.apply("Sigmoid")).castLike(x)};
}

static Exprs expandEngramGate(Node &node) {
  Expr key = node.input("key"), scale = getFloats(node, "conv_norm_scale");
  if (!node.checkRank(key, "key", 4, 4) ||
      !node.checkRank(node.input("query"), "query", 4, 4) ||
      !node.checkRank(node.input("value"), "value", 3, 3))
    return {};
  auto get = [&](const std::string &name) {
    return normalizeRows(node, getFloats(node, name)) *
           getFloats(node, name + "_norm_scale");
  };
  Expr score = (get("key") * get("query")).reduce("ReduceSum", {3}) /
               key.size(3).toFloat().apply("Sqrt");
  Expr root =
      score.apply("Sign") * maximum(score.apply("Abs"), 1e-6).apply("Sqrt");
  Expr y = root.apply("Sigmoid") * getFloats(node, "value").unsqueeze({2});
  return {y.castLike(key),
          scale ? (normalizeRows(node, y) * scale).castLike(key) : scale};
}

//===----------------------------------------------------------------------===//
// Hyper-connections
//===----------------------------------------------------------------------===//

/// The first input as `[..., branches, width]`.
static Expr getBranches(Node &node) {
  Expr x = node.input(0).toFloat();
  int64_t count = node.getInt("num_branches");
  if (!node.checkRange("num_branches", count, 0) ||
      !node.checkRank(x, "the streams", count ? 1 : 2))
    return x;
  return count ? splitLast(x, count) : x;
}

/// A factor for each branch of `x`, or for each of its elements.
static Expr getMix(Node &node, StringRef name, Expr x) {
  Expr mix = getFloats(node, name);
  if (!node.checkRank(mix, name, x.rank() - 1, x.rank()))
    return mix;
  return mix.rank() == x.rank() ? mix : splitLast(mix, x.size(-2));
}

static Exprs expandBranchwiseRMSNorm(Node &node) {
  Expr y = normalizeRows(node, getBranches(node)),
       scale = getFloats(node, "scale");
  if (scale)
    y = y * scale.reshape({-1, y.size(-1)});
  return {y.reshape({node.input(0).sizes()}).castLike(node.input(0))};
}

static Exprs expandPreMix(Node &node) {
  Expr x = getBranches(node);
  Expr y = (x * getMix(node, "pre_mix", x))
               .reduce("ReduceSum", {-2}, /*keepDims=*/false);
  return {(y * node.getFloat("reduction_scale")).castLike(node.input(0))};
}

static Exprs expandPostMix(Node &node) {
  Expr x = getBranches(node), matrix = getFloats(node, "stream_mix");
  if (!node.checkRank(matrix, "stream_mix", 2))
    return {};
  Expr y = (matrix ? matmul(matrix.moveAxis(-1, -2), x) : x) +
           getMix(node, "post_mix", x) *
               getFloats(node, "block_output").unsqueeze({-2});
  return {y.reshape({node.input(0).sizes()}).castLike(node.input(0))};
}

void populateContribGates(Operators &operators) {
  using namespace vendor;
  const vendor::Attribute epsilon = {"epsilon", AttrKind::Float, 1e-5},
                          branches = {"num_branches", AttrKind::Int};
  addVendorOp(
      operators, "BranchwiseRMSNorm",
      {{{"X", Floats}, {"scale", Floats, Optional}}, {branches, epsilon}},
      expandBranchwiseRMSNorm);
  addVendorOp(operators, "EngramGate",
              {{{"key", Floats},
                {"query", Floats},
                {"value", Floats},
                {"key_norm_scale", Floats},
                {"query_norm_scale", Floats},
                {"conv_norm_scale", Floats, Optional}},
               {epsilon}},
              expandEngramGate);
  addVendorOp(operators, "GatedAdd",
              {{{"X", Floats},
                {"Y", Floats},
                {"gate", Floats},
                {"gate_weight", Floats, Optional}}},
              expandGatedAdd);
  addVendorOp(operators, "GatedRMSNorm",
              {{{"X", Floats}, {"scale", Floats}, {"gate", Floats}},
               {{"activation", AttrKind::String}, epsilon}},
              expandGatedRMSNorm);
  addVendorOp(operators, "HyperConnectionPostMix",
              {{{"streams", Floats},
                {"block_output", Floats},
                {"post_mix", Floats},
                {"stream_mix", Floats, Optional}},
               {branches}},
              expandPostMix);
  addVendorOp(operators, "HyperConnectionPreMix",
              {{{"streams", Floats}, {"pre_mix", Floats}},
               {branches, {"reduction_scale", AttrKind::Float, 1}}},
              expandPreMix);
  addVendorOp(operators, "LinearAttentionGate",
              {{{"a", Floats},
                {"dt_bias", Floats},
                {"decay_scale", Floats},
                {"b", Floats, Optional}}},
              expandLinearAttentionGate);
  addVendorOp(operators, "ScaledSiLU",
              {{{"X", Floats}, {"scale", Floats, Optional}},
               {{"alpha", AttrKind::Float, 1}}},
              expandScaledSiLU);
}

} // namespace onnxcc::legalize
