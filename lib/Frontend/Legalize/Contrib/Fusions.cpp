//===- Fusions.cpp - ONNX Runtime's activations, norms and products -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Its optimizer fused these, and our kernels fuse their parts again.
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"
#include "onnxcc/Frontend/Legalize/Quantization.h"

using namespace mlir;

namespace onnxcc::legalize {

static Expr addIfAny(Expr x, Expr bias) {
  return bias ? x + bias.castLike(x) : x;
}

static Exprs expandGelu(Node &node) {
  Expr x = addIfAny(node.input("X").widen(), node.input("bias"));
  StringRef form = node.type == "FastGelu" ? "tanh" : "none";
  return {
      x.apply("Gelu", {}, {{"approximate", form}}).castLike(node.input("X"))};
}

static Exprs expandQuickGelu(Node &node) {
  Expr x = node.input("X").widen();
  return {(x * (x * node.getFloat("alpha")).apply("Sigmoid"))
              .castLike(node.input("X"))};
}

static Exprs expandFusedMatMul(Node &node) {
  auto arrange = [&](Expr x, StringRef turns, StringRef batchesFirst) {
    if (node.getInt(batchesFirst) && x.rank() > 2)
      x = x.moveAxis(0, -2);
    return node.getInt(turns) && x.rank() > 1 ? x.moveAxis(-1, -2) : x;
  };
  Expr y = matmul(arrange(node.input("A"), "transA", "transBatchA"),
                  arrange(node.input("B"), "transB", "transBatchB"));
  return {y * node.getFloat("alpha")};
}

namespace {
/// An activation takes those that it has a use for. Any may be null.
struct Parameters {
  Attribute alpha, beta, gamma;
};
} // namespace

static Expr activate(Node &node, Expr x, const Parameters &given) {
  StringRef name = node.getString("activation");
  if (name.empty() ||
      !node.checkChoice("activation",
                        {"Clip", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu",
                         "ParametricSoftplus", "Relu", "ScaledTanh", "Selu",
                         "Sigmoid", "Softplus", "Softsign", "Tanh",
                         "ThresholdedRelu"}))
    return x;
  if (name == "HardSigmoid")
    return x.apply(name, {}, {{"alpha", given.alpha}, {"beta", given.beta}});
  if (name == "Selu")
    return x.apply(name, {}, {{"alpha", given.alpha}, {"gamma", given.gamma}});
  if (name == "Elu" || name == "LeakyRelu" || name == "ThresholdedRelu")
    return x.apply(name, {}, {{"alpha", given.alpha}});
  if (name != "Clip" && name != "ParametricSoftplus" && name != "ScaledTanh")
    return x.apply(name);

  if (!given.alpha || !given.beta) {
    node.error() << "activation " << name << " needs two parameters";
    return x;
  }
  double alpha = cast<FloatAttr>(given.alpha).getValueAsDouble(),
         beta = cast<FloatAttr>(given.beta).getValueAsDouble();
  if (name == "Clip")
    return x.clip(alpha, beta);
  return (x * beta).apply(name == "ScaledTanh" ? "Tanh" : "Softplus") * alpha;
}

static Exprs expandFusedConv(Node &node) {
  Expr x = node.input("X"), w = node.input("W");
  bool isChannelsLast = node.type.starts_with("Nhwc") &&
                        node.checkRank(x, "X", 3) && node.checkRank(w, "W", 3);
  Expr y = node.emit(
      "Conv",
      {isChannelsLast ? x.moveAxis(-1, 1) : x,
       isChannelsLast && node.type == "NhwcConv" ? w.moveAxis(-1, 1) : w,
       node.input("B")},
      pickWindow(node));
  y = isChannelsLast ? y.moveAxis(1, -1) : y;
  ArrayRef<float> given = node.getFloats("activation_params");
  auto get = [&](size_t index) {
    return index < given.size() ? node.getTypes().getF32FloatAttr(given[index])
                                : FloatAttr();
  };
  return {
      activate(node, addIfAny(y, node.input("Z")), {get(0), get(1), get(1)})};
}

static Exprs expandFusedGemm(Node &node) {
  Expr y =
      node.emit("Gemm", {node.input("A"), node.input("B"), node.input("C")},
                node.pick({"alpha", "beta", "transA", "transB"}));
  return {activate(node, y,
                   {node.attrs.get("activation_alpha"),
                    node.attrs.get("activation_beta"),
                    node.attrs.get("activation_gamma")})};
}

static Exprs expandSimplifiedNorm(Node &node) {
  Expr x = node.input("X"), scale = node.input("scale");
  auto [y, inverse] = normalizeSquares(
      x.widen(), node.getAxis("axis", x.rank()), node.getFloat("epsilon"));
  return {(y * scale.castLike(y)).castLike(scale),
          inverse.cast(node.getElementType("stash_type"))};
}

static Exprs standardize(Node &node, Expr x, Expr scale, Expr bias) {
  return node.emit(3, "LayerNormalization",
                   {x, scale.castLike(x), bias ? bias.castLike(x) : bias},
                   node.pick({"epsilon"}));
}

static Exprs expandSkipNorm(Node &node) {
  Expr x = node.input("input"), gamma = node.input("gamma");
  if (!node.checkRank(x, "input", 2, 3))
    return {};
  Expr sum =
      addIfAny(addIfAny(x.widen(), node.input("bias")), node.input("skip"));
  if (node.type == "SkipLayerNormalization") {
    Exprs results = standardize(node, sum, gamma, node.input("beta"));
    return {results[0].castLike(x), results[1], results[2], sum.castLike(x)};
  }
  auto [y, inverse] =
      normalizeSquares(sum, x.rank() - 1, node.getFloat("epsilon"));
  inverse = inverse.toFloat();
  return {(y * gamma.castLike(y)).castLike(x),
          inverse.like(0).expand({inverse.sizes()}), inverse, sum.castLike(x)};
}

static Exprs expandEmbedNorm(Node &node) {
  Expr ids = node.input("input_ids"), words = node.input("word_embedding"),
       mask = node.input("mask");
  if (!node.checkRank(ids, "input_ids", 2, 2) ||
      !node.checkRank(mask, "mask", 2, 2))
    return {};
  // It tells whether the node has a second output.
  node.ignore({"mask_index_type"});
  bool isQuantized = isBytes(words);
  auto decode = [&](const std::string &name, Expr x) {
    if (!isQuantized)
      return x.widen();
    Expr scale = node.input(name + "_scale"),
         zero = node.input(name + "_zero_point");
    if (scale && zero)
      return dequantize(x, scale.reshape({}), zero.reshape({}));
    node.error() << name << " has no scale or no zero point";
    return x;
  };
  auto lookUp = [&](const std::string &table, Expr indices) {
    node.checkRank(node.input(table), table, 2, 2);
    return decode(table, node.input(table).gather(0, indices));
  };
  Expr positions = node.input("position_ids");
  Expr sum = lookUp("word_embedding", ids) +
             lookUp("position_embedding",
                    positions ? positions : node.iota(ids.size(1)));
  if (node.input("segment_ids") && node.input("segment_embedding"))
    sum = sum + lookUp("segment_embedding", node.input("segment_ids"));
  else
    node.ignore({"segment_embedding", "segment_embedding_scale",
                 "segment_embedding_zero_point", "segment_ids"});
  Type i32 = node.getTypes().getI32Type();
  Expr lengths = mask ? equal(mask, 1).cast(i32).reduce("ReduceSum", {1},
                                                        /*keepDims=*/false)
                      : node.scalar(0, i32).expand({ids.size(0)});
  Expr y = standardize(node, sum, decode("gamma", node.input("gamma")),
                       decode("beta", node.input("beta")))[0],
       like = isQuantized ? sum : words;
  return {y.castLike(like), lengths, sum.castLike(like)};
}

static void populateNorms(Operators &operators) {
  using namespace vendor;
  const vendor::Attribute epsilon = {"epsilon", AttrKind::Float, 1e-12};
  addVendorOp(operators, "EmbedLayerNormalization",
              {{{"input_ids", Integers},
                {"segment_ids", Integers, Optional},
                {"word_embedding", Floats},
                {"position_embedding", Floats},
                {"segment_embedding", Floats, Optional},
                {"gamma", Floats},
                {"beta", Floats},
                {"mask", Integers, Optional},
                {"position_ids", Integers, Optional}},
               {epsilon}},
              expandEmbedNorm);
  addVendorOp(operators, "QEmbedLayerNormalization",
              {{{"input_ids", Integers},
                {"segment_ids", Integers, Optional},
                {"word_embedding", Bytes},
                {"position_embedding", Bytes},
                {"segment_embedding", Bytes, Optional},
                {"gamma", Bytes},
                {"beta", Bytes},
                {"mask", Integers, Optional},
                {"word_embedding_scale", Floats},
                {"position_embedding_scale", Floats},
                {"segment_embedding_scale", Floats, Optional},
                {"gamma_scale", Floats},
                {"beta_scale", Floats},
                {"word_embedding_zero_point", Bytes},
                {"position_embedding_zero_point", Bytes},
                {"segment_embedding_zero_point", Bytes, Optional},
                {"gamma_zero_point", Bytes},
                {"beta_zero_point", Bytes}},
               {epsilon}},
              expandEmbedNorm);
  for (StringRef domain : {StringRef(), StringRef(vendorDomain)})
    addVendorOp(operators, "SimplifiedLayerNormalization",
                {{{"X", Floats}, {"scale", Floats}},
                 {{"axis", AttrKind::Int, -1},
                  {"epsilon", AttrKind::Float, 1e-5},
                  {"stash_type", AttrKind::Int, 1}}},
                expandSimplifiedNorm, domain);
  addVendorOp(operators, "SkipLayerNormalization",
              {{{"input", Floats},
                {"skip", Floats},
                {"gamma", Floats},
                {"beta", Floats, Optional},
                {"bias", Floats, Optional}},
               {epsilon}},
              expandSkipNorm);
  addVendorOp(operators, "SkipSimplifiedLayerNormalization",
              {{{"input", Floats},
                {"skip", Floats},
                {"gamma", Floats},
                {"bias", Floats, Optional}},
               {epsilon}},
              expandSkipNorm);
}

void populateContribFusions(Operators &operators) {
  using namespace vendor;
  populateNorms(operators);
  addVendorOp(operators, "BiasGelu", {{{"X", Floats}, {"bias", Floats}}},
              expandGelu);
  addVendorOp(operators, "FastGelu",
              {{{"X", Floats}, {"bias", Floats, Optional}}}, expandGelu);
  addVendorOp(operators, "Gelu", {{{"X", Floats}}}, expandGelu);
  addVendorOp(operators, "QuickGelu",
              {{{"X", Floats}}, {{"alpha", AttrKind::Float, 1.702}}},
              expandQuickGelu);
  for (StringRef type : {"FusedConv", "NhwcConv", "NhwcFusedConv"})
    addVendorOp(operators, type,
                {{{"X", Floats},
                  {"W", Floats},
                  {"B", Floats, Optional},
                  {"Z", Floats, Optional}},
                 withWindow({{"activation", AttrKind::String},
                             {"activation_params", AttrKind::FloatList},
                             {"group", AttrKind::Int}})},
                expandFusedConv);
  addVendorOp(operators, "FusedGemm",
              {{{"A", Floats}, {"B", Floats}, {"C", Floats, Optional}},
               {{"activation", AttrKind::String},
                {"activation_alpha", AttrKind::Float},
                {"activation_beta", AttrKind::Float},
                {"activation_gamma", AttrKind::Float},
                {"alpha", AttrKind::Float},
                {"beta", AttrKind::Float},
                {"transA", AttrKind::Int},
                {"transB", AttrKind::Int}}},
              expandFusedGemm);
  for (StringRef type : {"FusedMatMul", "TransposeMatMul"})
    addVendorOp(operators, type,
                {{{"A", Floats}, {"B", Floats}},
                 {{"alpha", AttrKind::Float, 1},
                  {"transA", AttrKind::Int},
                  {"transB", AttrKind::Int},
                  {"transBatchA", AttrKind::Int},
                  {"transBatchB", AttrKind::Int}}},
                expandFusedMatMul);
}

} // namespace onnxcc::legalize
