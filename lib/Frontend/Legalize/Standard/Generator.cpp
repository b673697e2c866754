//===- Generator.cpp - Operators that make tensors from little or nothing -===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

static Exprs expandConstant(Node &node) {
  if (size_t count = node.attrs.all.getAttrs().size(); count != 1)
    return node.refuse("has " + Twine(count) +
                       " attributes that give a value, expected 1");
  StringRef name = node.attrs.all.begin()->getName();
  if (auto elements = dyn_cast<ElementsAttr>(node.attrs.get(name)))
    return {node.constant(elements)};
  if (name == "value_int")
    return {node.integer(node.getInt(name))};
  if (name == "value_float")
    return {node.scalar(node.getFloat(name), node.getTypes().getF32Type())};
  if (name == "value_string")
    return {node.strings({node.getString(name)}).squeeze({0})};
  if (name == "value_ints")
    return {node.ints(node.getInts(name))};
  if (name == "value_floats")
    return {node.floats(node.getFloats(name))};
  return {node.strings(node.getStrings(name))};
}

/// Each element's column less its row, in the last two axes of `x`.
static Expr getDiagonals(Node &node, Expr x) {
  return node.iota(x.size(-1)) - node.iota(x.size(-2)).unsqueeze({1});
}

static Exprs expandEyeLike(Node &node) {
  Expr x = node.input(0);
  if (!node.checkRank(x, "input", 2, 2))
    return {};
  return {equal(getDiagonals(node, x), node.getInt("k"))
              .cast(node.getElementType("dtype", x.getElementType()))};
}

static Exprs expandTrilu(Node &node) {
  Expr x = node.input(0);
  if (!node.checkRank(x, "input", 2))
    return {};
  Expr k = node.input(1) ? node.input(1).reshape({}) : node.integer(0);
  Expr diagonals = getDiagonals(node, x);
  Expr isKept = node.getInt("upper") ? diagonals >= k : diagonals <= k;
  bool isText = isa<onnx::StringType>(x.getElementType());
  return {where(isKept, x, isText ? node.strings({""}) : x.like(0))};
}

static Exprs expandOneHot(Node &node) {
  Expr indices = node.input(0).toInt64(), values = node.input(2);
  Expr depth = node.input(1).toInt64().reshape({});
  int64_t rank = indices.rank() + 1, axis = node.getAxis("axis", rank);
  if (!node.checkRank(values, "values", 1, 1) ||
      !node.checkExtent(values, "values", 0, 2))
    return {};
  if (node.version >= 11)
    indices = where(indices < 0, indices + depth, indices);
  Expr isHot =
      equal(indices.unsqueeze({axis}), node.iota(depth).along(axis, rank));
  return {where(isHot, values.gather(0, 1), values.gather(0, 0))};
}

void populateStandardGenerator(Operators &operators) {
  operators.expand({"Constant"}, expandConstant);
  operators.expand({"EyeLike"}, expandEyeLike);
  operators.expand({"OneHot"}, expandOneHot);
  operators.expand({"Trilu"}, expandTrilu);
}

} // namespace onnxcc::legalize
