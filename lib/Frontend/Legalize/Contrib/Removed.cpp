//===- Removed.cpp - Operators that the standard has removed --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ONNX Runtime still runs them, and old converters wrote them.
//
//===----------------------------------------------------------------------===//

#include "Contrib.h"

using namespace mlir;

namespace onnxcc::legalize {

static Exprs expandImageScaler(Node &node) {
  Expr x = node.input("X");
  ArrayRef<float> bias = node.getFloats("bias");
  if (!node.checkRank(x, "X", 4, 4))
    return {};
  Expr y = x * node.getFloat("scale");
  if (bias.empty())
    return {y};
  node.require(equal(x.size(1), bias.size()),
               "X has {0} channels, expected one for each bias", x.size(1));
  return {y + node.floats(bias).castLike(x).along(1, 4)};
}

/// The border is left, top, right and bottom. `scale` is a height and a width.
static Exprs expandCrop(Node &node) {
  Expr x = node.input("X");
  IntsRef border = node.getInts("border"), size = node.getInts("scale");
  if (!node.checkRank(x, "X", 4, 4) ||
      !node.checkLength("border", border.size(), 4) ||
      (!size.empty() && !node.checkLength("scale", size.size(), 2)))
    return {};
  for (int64_t entry : llvm::concat<const int64_t>(border, size))
    node.checkRange("an entry of border or scale", entry, 0);
  for (int64_t i = 0; i < 2 && !node.hasFailed(); ++i) {
    int64_t start = border[1 - i];
    Expr room = x.size(i + 2) - start;
    Expr kept = size.empty() ? room - border[3 - i] : node.integer(size[i]);
    node.require((kept >= 0) & (kept <= room),
                 "the crop does not fit in an extent of {0}", x.size(i + 2));
    x = x.slice(i + 2, start, kept + start).withExtent(i + 2, kept);
  }
  return {x};
}

static void upgradeMeanVarianceNormalization(Node &node) {
  for (StringRef name : {"across_channels", "normalize_variance"})
    checkAttribute(node, name, AttrKind::Int);
  node.set({"axes",
            node.getInt("across_channels") ? Ints{0, 1, 2, 3} : Ints{0, 2, 3}});
}

void populateContribRemoved(Operators &operators) {
  using namespace vendor;
  auto add = [&](StringRef type, const Signature &signature,
                 const Expansion &expansion) {
    addVendorOp(operators, type, signature, expansion, /*domain=*/"");
  };
  const std::vector<Input> unary = {{"X", Floats}};
  const vendor::Attribute scale = {"scale", AttrKind::Float, 1};
  add("Affine",
      {unary, {{"alpha", AttrKind::Float, 1}, {"beta", AttrKind::Float, 0}}},
      [](Node &node) {
        return Exprs{node.input("X") * node.getFloat("alpha") +
                     node.getFloat("beta")};
      });
  for (auto [type, curve] :
       {std::pair("ParametricSoftplus", "Softplus"), {"ScaledTanh", "Tanh"}})
    add(type, {unary, {{"alpha", AttrKind::Float}, {"beta", AttrKind::Float}}},
        [curve = curve](Node &node) {
          if (!node.has("alpha") || !node.has("beta"))
            return node.refuse("expected the attributes alpha and beta");
          return Exprs{(node.input("X") * node.getFloat("beta")).apply(curve) *
                       node.getFloat("alpha")};
        });
  add("Scale", {unary, {scale}}, [](Node &node) {
    return Exprs{node.input("X") * node.getFloat("scale")};
  });
  add("ImageScaler", {unary, {{"bias", AttrKind::FloatList}, scale}},
      expandImageScaler);
  add("Crop",
      {unary, {{"border", AttrKind::IntList}, {"scale", AttrKind::IntList}}},
      expandCrop);
  add("DynamicSlice",
      {{{"data", Anything},
        {"starts", Integers},
        {"ends", Integers},
        {"axes", Integers, Optional}}},
      [](Node &node) { return Exprs{node.emit("Slice", node.inputs)}; });
  operators.upgrade({"MeanVarianceNormalization"}, {1, 8},
                    upgradeMeanVarianceNormalization);
}

} // namespace onnxcc::legalize
