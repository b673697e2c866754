//===- Elementwise.cpp - Operators that work element by element -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Support/Text.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Before opset 7, `axis` says where the axes of B lie among those of A.
static void upgradeBroadcast(Node &node) {
  Expr a = node.input(0), b = node.input(1);
  if (node.getInt("broadcast") && node.has("axis") && b.rank() > 0) {
    int64_t axis = node.getAxis("axis", a.rank());
    if (node.checkRank(b, "B", 0, a.rank() - axis))
      node.setInput(1, b.unsqueeze(getRange(b.rank(), a.rank() - axis)));
  }
  node.attrs.erase("axis");
  node.attrs.erase("broadcast");
}

/// Before opset 7, a vector of slopes has one for each channel.
static void upgradePRelu(Node &node) {
  Expr x = node.input(0), slope = node.input(1);
  if (slope.rank() == 1 && x.rank() > 2 &&
      !(slope.dim(0) == x.dim(1)).isFalse())
    node.setInput(1, slope.along(1, x.rank()));
}

/// Opset 1 names the type.
static void upgradeCast(Node &node) {
  std::string name = node.getString("to").lower();
  for (int64_t code = 1; onnx::getElementType(node.loc.getContext(), code);
       ++code)
    if (onnx::getElementTypeName(code) == name)
      return node.set({"to", code});
  node.error() << "to is " << quote(node.getString("to"))
               << ", expected the name of an element type";
}

static Exprs expandCast(Node &node) {
  Type to = node.getElementType("to");
  if (to == node.input(0).getElementType()) {
    node.ignore({"round_mode", "saturate"});
    return {node.input(0)};
  }
  if (node.isHidden && to && onnx::isHalf(to))
    return {node.input(0).cast(to)};
  node.checkChoice("round_mode", {"up", "down", "nearest"});
  return node.keep();
}

static Exprs expandCastLike(Node &node) {
  if (node.isHidden && onnx::isHalf(node.input(1).getElementType()))
    return {node.input(0).castLike(node.input(1))};
  SmallVector<Attr> attrs = node.pick({"saturate", "round_mode"});
  attrs.emplace_back("to",
                     onnx::getElementTypeCode(node.input(1).getElementType()));
  return {node.input(0).apply("Cast", {}, attrs)};
}

/// A bound that is left out is the type's finite limit, which holds infinities.
static Exprs expandClip(Node &node) {
  Expr x = node.input(0);
  if (auto type = dyn_cast<FloatType>(x.getElementType())) {
    double limit =
        APFloat::getLargest(type.getFloatSemantics()).convertToDouble();
    for (auto [index, sign] : {std::pair(1, -1.0), {2, 1.0}}) {
      if (node.input(index))
        continue;
      // A half that is computed as a float may be finite past the limit.
      if (onnx::isHalf(type))
        node.setInput(0, x = where(equal(x, sign * HUGE_VAL), sign * limit, x));
      else
        node.setInput(index, x.like(sign * limit));
    }
  }
  return node.keep();
}

void populateStandardElementwise(Operators &operators) {
  operators.upgrade({"Add", "And", "Div", "Equal", "Greater", "Less", "Mul",
                     "Or", "Pow", "Sub", "Xor"},
                    {1, 6}, upgradeBroadcast);
  operators.upgrade({"Cast"}, {1, 5}, upgradeCast);
  operators.upgrade({"Clip"}, {1, 10}, attributeToInput("min", 1));
  operators.upgrade({"Clip"}, {1, 10}, attributeToInput("max", 2));
  operators.upgrade({"PRelu"}, {1, 6}, upgradePRelu);

  operators.expand({"Cast"}, expandCast);
  operators.expand({"CastLike"}, expandCastLike);
  operators.expand({"Clip"}, expandClip);
  operators.expand({"Identity"}, [](Node &node) { return node.inputs; });
}

} // namespace onnxcc::legalize
