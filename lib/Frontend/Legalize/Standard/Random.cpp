//===- Random.cpp - Random operators, from uniform numbers ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

/// Numbers from 0 up to 1, in the precision for a result of `type`.
static Expr drawUniform(Node &node, ArrayRef<Operand> shape, Type type) {
  return node.scalar(0, type.isF64() ? type : node.getTypes().getF32Type())
      .expand(shape)
      .apply("RandomUniformLike", {}, node.pick({"seed"}));
}

static Type getResultType(Node &node) {
  Type type = node.getElementType(
      "dtype", node.input(0) ? node.input(0).getElementType() : Type());
  if (!isa<FloatType>(type))
    node.error() << "the result's type is " << describeType(type)
                 << ", expected a kind of float";
  return type;
}

static Expr getShape(Node &node) {
  return node.input(0) ? node.input(0).sizes()
                       : node.ints(node.getInts("shape"));
}

static Exprs expandRandomUniform(Node &node) {
  return {
      node.scalar(0, getResultType(node))
          .expand({getShape(node)})
          .apply("RandomUniformLike", {}, node.pick({"high", "low", "seed"}))};
}

/// The Box-Muller transform. One draw gives both of its numbers, since two with
/// one seed would be equal.
static Exprs expandRandomNormal(Node &node) {
  Type type = getResultType(node);
  Expr pairs = drawUniform(node, {2, getShape(node)}, type);
  Expr radius = (-2 * (1 - pairs.gather(0, 0)).apply("Log")).apply("Sqrt");
  Expr normal =
      radius * (2 * llvm::numbers::pi * pairs.gather(0, 1)).apply("Cos");
  return {(normal * node.getFloat("scale") + node.getFloat("mean")).cast(type)};
}

static Exprs expandBernoulli(Node &node) {
  Expr p = node.input(0).widen();
  Expr isOne = drawUniform(node, {p.sizes()}, p.getElementType()) < p;
  return {
      isOne.cast(node.getElementType("dtype", node.input(0).getElementType()))};
}

/// A sample is the number of cumulative weights that a uniform draw reaches.
static Exprs expandMultinomial(Node &node) {
  Expr x = node.input(0).toDouble();
  int64_t count = node.getInt("sample_size");
  Type type = node.getElementType("dtype");
  if (!node.checkRank(x, "input", 2, 2) ||
      !node.checkRange("sample_size", count, 0))
    return {};
  if (!type.isSignlessInteger(32) && !type.isSignlessInteger(64))
    return node.refuse("dtype is " + describeType(type) +
                       ", expected int32 or int64");
  Expr limits = x.apply("Softmax").apply("CumSum", {node.integer(1)});
  Expr draws = drawUniform(node, {x.size(0), count}, x.getElementType()) *
               limits.gather(1, -1).unsqueeze({1});
  Expr reached = limits.slice(1, 0, -1).unsqueeze({1}) <= draws.unsqueeze({2});
  return {reached.cast(type).reduce("ReduceSum", {2}, /*keepDims=*/false)};
}

static Exprs expandDropout(Node &node) {
  Expr x = node.input(0), training = node.input(2);
  if (training && training.getConstant() != 0)
    return node.keep();
  node.ignore({"ratio", "seed"});
  // Before opset 10 the mask has the type of the data.
  Type type =
      node.version < 10 ? x.getElementType() : node.getTypes().getI1Type();
  return {x, node.scalar(1, type).expand({x.sizes()})};
}

void populateStandardRandom(Operators &operators) {
  // Old nodes are run for inference, whatever they say.
  operators.upgrade({"Dropout"}, {1, 6}, dropAttribute("is_test"));
  operators.upgrade({"Dropout"}, {1, 11}, dropAttribute("ratio"));

  operators.expand({"Bernoulli"}, expandBernoulli);
  operators.expand({"Dropout"}, expandDropout);
  operators.expand({"Multinomial"}, expandMultinomial);
  operators.expand({"RandomNormal", "RandomNormalLike"}, expandRandomNormal);
  operators.expand({"RandomUniform"}, expandRandomUniform);
}

} // namespace onnxcc::legalize
