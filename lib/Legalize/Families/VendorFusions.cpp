//===- VendorFusions.cpp - ONNX Runtime's activations, norms and products -===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Its optimizer fused these, and our kernels fuse their parts again.
//
//===----------------------------------------------------------------------===//

#include "../Quantization.h"
#include "../Vendor.h"

using namespace mlir;

namespace onnxcc::legalize {

static Expr addIfAny(Expr x, Expr bias) {
  return bias ? x + bias.castLike(x) : x;
}

static Exprs expandGelu(Node &node) {
  Expr x = addIfAny(node.input(0).widen(), node.input(1));
  StringRef form = node.type == "FastGelu" ? "tanh" : "none";
  return {x.apply("Gelu", {}, {{"approximate", form}}).castLike(node.input(0))};
}

static Exprs expandQuickGelu(Node &node) {
  Expr x = node.input(0).widen();
  return {(x * (x * node.getFloat("alpha", 1.702)).apply("Sigmoid"))
              .castLike(node.input(0))};
}

static Exprs expandFusedMatMul(Node &node) {
  auto arrange = [&](Expr x, StringRef turns, StringRef batchesFirst) {
    if (x.rank() > 2 && node.getInt(batchesFirst))
      x = x.moveAxis(0, -2);
    return x.rank() > 1 && node.getInt(turns) ? x.moveAxis(-1, -2) : x;
  };
  Expr y = matmul(arrange(node.input(0), "transA", "transBatchA"),
                  arrange(node.input(1), "transB", "transBatchB"));
  return {y * node.getFloat("alpha", 1)};
}

/// Applies the node's `activation`, whose own attributes are `parameters`.
static Expr activate(Node &node, Expr x, ArrayRef<float> parameters) {
  StringRef name = node.getString("activation");
  if (name.empty() ||
      !node.checkChoice("activation",
                        {"Clip", "Elu", "HardSigmoid", "HardSwish", "LeakyRelu",
                         "Relu", "Selu", "Sigmoid", "Softplus", "Softsign",
                         "Tanh", "ThresholdedRelu"}))
    return x;
  if (name == "Clip")
    return node.checkLength("activation_params", parameters.size(), 2)
               ? x.clip(parameters[0], parameters[1])
               : x;
  SmallVector<Attr> attrs;
  if (!parameters.empty() && name != "HardSwish")
    attrs.emplace_back("alpha", parameters[0]);
  if (parameters.size() > 1 && name != "HardSwish")
    attrs.emplace_back(name == "Selu" ? "gamma" : "beta", parameters[1]);
  return x.apply(name, {}, attrs);
}

static Exprs expandFusedConv(Node &node) {
  Expr y = node.emit("Conv", {node.input(0), node.input(1), node.input(2)},
                     node.pick({"auto_pad", "dilations", "group",
                                "kernel_shape", "pads", "strides"}));
  return {activate(node, addIfAny(y, node.input(3)),
                   node.getFloats("activation_params"))};
}

static Exprs expandFusedGemm(Node &node) {
  SmallVector<float> parameters;
  for (StringRef name :
       {"activation_alpha", "activation_beta", "activation_gamma"})
    if (node.has(name))
      parameters.push_back(static_cast<float>(node.getFloat(name)));
  Expr y = node.emit("Gemm", {node.input(0), node.input(1), node.input(2)},
                     node.pick({"alpha", "beta", "transA", "transB"}));
  return {activate(node, y, parameters)};
}

/// `x` over its root mean square from `axis` on, and the inverse of that.
static Exprs normalizeSquares(Expr x, Expr scale, int64_t axis,
                              double epsilon) {
  Expr inverse =
      1 / ((x * x).reduce("ReduceMean", getRange(axis, x.rank())) + epsilon)
              .apply("Sqrt");
  return {x * inverse * scale.castLike(x), inverse};
}

static Exprs expandSimplifiedNorm(Node &node) {
  Expr x = node.input(0);
  node.set({"axis", node.getInt("axis", -1)});
  Exprs results =
      normalizeSquares(x.widen(), node.input(1), node.getAxis("axis", x.rank()),
                       node.getFloat("epsilon", 1e-5));
  return {results[0].castLike(node.input(1)), results[1].toFloat()};
}

static Exprs standardize(Node &node, Expr x, Expr scale, Expr bias) {
  return node.emit(3, "LayerNormalization",
                   {x, scale.castLike(x), bias ? bias.castLike(x) : bias},
                   {{"epsilon", node.getFloat("epsilon", 1e-12)}});
}

static Exprs expandSkipNorm(Node &node) {
  Expr x = node.input(0);
  if (!node.checkRank(x, "input", 2, 3))
    return {};
  bool isSimplified = node.type != "SkipLayerNormalization";
  Expr sum = addIfAny(addIfAny(x.widen(), node.input(isSimplified ? 3 : 4)),
                      node.input(1));
  if (!isSimplified) {
    Exprs results = standardize(node, sum, node.input(2), node.input(3));
    return {results[0].castLike(x), results[1], results[2], sum.castLike(x)};
  }
  Exprs results = normalizeSquares(sum, node.input(2), x.rank() - 1,
                                   node.getFloat("epsilon", 1e-12));
  Expr inverse = results[1].toFloat();
  return {results[0].castLike(x), inverse.like(0).expand({inverse.sizes()}),
          inverse, sum.castLike(x)};
}

static Exprs expandEmbedNorm(Node &node) {
  Expr ids = node.input(0), words = node.input(2), mask = node.input(7);
  if (!node.checkRank(ids, "input_ids", 2, 2) ||
      !node.checkRank(mask, "mask", 2, 2))
    return {};
  // The quantized form goes on with five scales and five zero points.
  bool isQuantized = isBytes(words);
  auto decode = [&](size_t index, Expr x) {
    if (!isQuantized)
      return x.widen();
    Expr scale = node.input(index + 6), zero = node.input(index + 11);
    if (scale && zero)
      return dequantize(node, x, scale.reshape({}), zero.reshape({}));
    node.error() << "input " << index << " has no scale or no zero point";
    return x;
  };
  auto lookUp = [&](size_t table, Expr indices) {
    node.checkRank(node.input(table), "an embedding", 2, 2);
    return decode(table, node.input(table).gather(0, indices));
  };
  Expr positions =
      node.input(8) && !isQuantized ? node.input(8) : node.iota(ids.size(1));
  Expr sum = lookUp(2, ids) + lookUp(3, positions);
  if (node.input(1) && node.input(4))
    sum = sum + lookUp(4, node.input(1));
  Type i32 = node.getTypes().getI32Type();
  Expr lengths = mask ? equal(mask, 1).cast(i32).reduce("ReduceSum", {1},
                                                        /*keepDims=*/false)
                      : node.scalar(0, i32).expand({ids.size(0)});
  Expr y = standardize(node, sum, decode(5, node.input(5)),
                       decode(6, node.input(6)))[0],
       like = isQuantized ? sum : words;
  return {y.castLike(like), lengths, sum.castLike(like)};
}

void populateVendorFusions(Operators &operators) {
  addVendorOp(operators, "BiasGelu", "FF", 1, expandGelu);
  addVendorOp(operators, "EmbedLayerNormalization", "IiFFfFFii", 3,
              expandEmbedNorm);
  addVendorOp(operators, "FastGelu", "Ff", 1, expandGelu);
  addVendorOp(operators, "FusedConv", "FFff", 1, expandFusedConv);
  addVendorOp(operators, "FusedGemm", "FFf", 1, expandFusedGemm);
  addVendorOp(operators, "FusedMatMul", "FF", 1, expandFusedMatMul);
  addVendorOp(operators, "Gelu", "F", 1, expandGelu);
  addVendorOp(operators, "QEmbedLayerNormalization", "IiBBbBBiFFfFFBBbBB", 2,
              expandEmbedNorm);
  addVendorOp(operators, "QuickGelu", "F", 1, expandQuickGelu);
  for (StringRef domain : {"", "com.microsoft"})
    addVendorOp(operators, "SimplifiedLayerNormalization", "FF", 2,
                expandSimplifiedNorm, domain);
  addVendorOp(operators, "SkipLayerNormalization", "FFFff", 4, expandSkipNorm);
  addVendorOp(operators, "SkipSimplifiedLayerNormalization", "FFFf", 4,
              expandSkipNorm);
}

} // namespace onnxcc::legalize
