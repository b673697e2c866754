//===- Elementwise.cpp - XLA's arithmetic, comparisons and conversions ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Complex.h"
#include "XLA.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"

using namespace mlir;

namespace onnxcc::legalize {

using Unary = std::function<Expr(Expr)>;
using Binary = std::function<Expr(Expr, Expr)>;

static bool isFloat(Expr x) { return isa<FloatType>(x.getElementType()); }
static bool isBool(Expr x) { return x.getElementType().isInteger(1); }

Expr copySign(Expr magnitude, Expr sign) {
  return where(getBits(sign, /*isSigned=*/true) < 0, -magnitude, magnitude);
}

/// Elu is this below zero, without cancellation.
Expr expMinusOne(Expr x) {
  Expr below = where(x > 0, -x, x).apply("Elu");
  return where(x > 0, -below * x.apply("Exp"), below);
}

/// A step of Newton's method makes up for the rounding of the exponent.
static Expr cubeRoot(Expr x) {
  Expr a = x.apply("Abs"), root = a.apply("Pow", {1.0 / 3});
  return where((a > 0) & (a < HUGE_VAL),
               copySign(root + (a / (root * root) - root) / 3, x), x);
}

/// The quotient makes up for the rounding of the sum.
Expr logOnePlus(Expr x) {
  Expr sum = x + 1;
  return where(equal(sum, 1) | equal(x, HUGE_VAL), x,
               sum.apply("Log") * (x / (sum - 1)));
}

Expr arcTangent(Expr y, Expr x) {
  Expr a = y.apply("Abs"), b = x.apply("Abs");
  // Two zeros or two infinities have no quotient.
  Expr angle = where(equal(a, b), (a > 0).castLike(a), a / b).apply("Atan");
  return copySign(where(getBits(x, /*isSigned=*/true) < 0,
                        llvm::numbers::pi - angle, angle),
                  y);
}

static Expr roundAwayFromZero(Expr x) {
  Expr whole = x.apply("Abs").apply("Floor");
  return copySign(where(x.apply("Abs") - whole >= 0.5, whole + 1, whole), x);
}

/// In this form, the sign of a size has a formula.
static Expr sign(Expr x) { return where(x > 0, 1, where(x < 0, -1, x)); }

static Expr divide(Expr a, Expr b) {
  return isFloat(a) ? a / b : where(equal(b, 0), -1, a / b);
}

static Expr takeRemainder(Expr a, Expr b) {
  Expr rest = a.apply("Mod", {b}, {{"fmod", 1}});
  return isFloat(a) ? rest : where(equal(b, 0), a, rest);
}

Expr getTotalOrderKey(Expr x) {
  if (!isFloat(x))
    return x;
  Expr bits = getBits(x.widen(), /*isSigned=*/true);
  Expr magnitude =
      bits.like(llvm::maxIntN(bits.getElementType().getIntOrFloatBitWidth()));
  return where(bits < 0, bits.apply("BitwiseXor", {magnitude}), bits);
}

static Exprs expandCompare(Node &node) {
  static constexpr StringLiteral operators[] = {
      "Equal", "Equal", "GreaterOrEqual", "Greater", "LessOrEqual", "Less"};
  constexpr int64_t notEqual = 1, totalOrder = 2;
  int64_t direction = node.getInt("comparison_direction", -1);
  Expr a = node.input(0), b = node.input(1);
  if (!node.checkRange("comparison_direction", direction, 0,
                       std::size(operators) - 1))
    return {};
  if (node.getInt("compare_type") == totalOrder && isFloat(a) && isFloat(b)) {
    a = getTotalOrderKey(a);
    b = getTotalOrderKey(b);
  }
  Expr result = combine(operators[direction], a, b);
  return {direction == notEqual ? ~result : result};
}

Expr convertElements(Expr x, Type type) {
  if (x.getElementType() == type)
    return x;
  if (isa<ComplexType>(type))
    return Complex::split(x).join(type);
  if (isa<ComplexType>(x.getElementType()))
    return convertElements(Complex::split(x).real, type);
  auto integer = dyn_cast<IntegerType>(type);
  if (!isFloat(x) || !integer || type.isInteger(1))
    return x.apply("Cast", {},
                   {{"to", onnx::getElementTypeCode(type)}, {"saturate", 0}});

  unsigned width = integer.getWidth();
  bool isSigned = !integer.isUnsigned();
  x = x.widen();
  double limit = std::exp2(width - isSigned);
  Expr bounded = maximum(where(x.apply("IsNaN"), 0, x), isSigned ? -limit : 0);
  return where(x >= limit,
               x.getNode().scalar(isSigned ? llvm::maxIntN(width) : -1, type),
               bounded.cast(type));
}

/// The operands that `select` and `clamp` also take as scalars.
static Expr matchOrScalar(Expr x, Expr model) {
  return x.rank() == 0 ? x : match(x, model);
}

static Expansion elementwise(Expansion expansion) {
  return [expansion = std::move(expansion)](Node &node) {
    matchAll(node.inputs);
    if (isa<ComplexType>(node.input(0).getElementType()))
      return expandComplexOp(node);
    return llvm::all_of(node.inputs,
                        [&](Expr x) { return checkArithmetic(node, x); })
               ? expansion(node)
               : Exprs();
  };
}

/// For floats, of which the narrow ones are rounded only once.
static Expansion onFloats(Expansion expansion) {
  return elementwise([expansion = std::move(expansion)](Node &node) {
    Type type = node.input(0).getElementType();
    for (Expr &x : node.inputs) {
      if (!isFloat(x))
        return node.refuse("an operand has type " +
                           describeType(x.getElementType()) +
                           ", expected floats");
      x = x.widen();
    }
    Expr result = expansion(node).front();
    return Exprs{isBool(result) ? result : convertElements(result, type)};
  });
}

static Expansion unary(Unary formula) {
  return [formula = std::move(formula)](Node &node) {
    return Exprs{formula(node.input(0))};
  };
}

static Expansion binary(Binary formula) {
  return [formula = std::move(formula)](Node &node) {
    return Exprs{formula(node.input(0), node.input(1))};
  };
}

/// One standard operator, or another on bools.
static Expansion sameAs(StringRef type, StringRef onBools = {}) {
  return [=](Node &node) {
    return Exprs{
        node.emit(isBool(node.input(0)) && !onBools.empty() ? onBools : type,
                  node.inputs)};
  };
}

static void populateFunctions(Operators &operators) {
  for (auto [name, type] : {std::pair("ceil", "Ceil"),
                            {"cosine", "Cos"},
                            {"exponential", "Exp"},
                            {"floor", "Floor"},
                            {"log", "Log"},
                            {"logistic", "Sigmoid"},
                            {"round_nearest_even", "Round"},
                            {"sine", "Sin"},
                            {"sqrt", "Sqrt"},
                            {"tan", "Tan"},
                            {"tanh", "Tanh"}})
    addXlaOp(operators, {name}, 1, onFloats(sameAs(type)));
  for (StringRef type : {"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh",
                         "Cosh", "Erf", "Sinh", "Tan"})
    addCustomCall(operators, {"mhlo." + type.lower()}, 1,
                  onFloats(sameAs(type)));

  auto add = [&](StringRef name, const Unary &formula) {
    addXlaOp(operators, {name}, 1, onFloats(unary(formula)));
  };
  add("cbrt", cubeRoot);
  add("exp2", [](Expr x) { return x.like(2).apply("Pow", {x}); });
  add("exponential_minus_one", expMinusOne);
  add("is_finite", [](Expr x) { return x.apply("Abs") < HUGE_VAL; });
  add("log2", [](Expr x) { return x.apply("Log") / llvm::numbers::ln2; });
  add("log_plus_one", logOnePlus);
  add("round_nearest_afz", roundAwayFromZero);
  add("rsqrt", [](Expr x) { return 1 / x.apply("Sqrt"); });
  addXlaOp(operators, {"atan2"}, 2, onFloats(binary(arcTangent)));
}

void populateXLAElementwise(Operators &operators) {
  populateFunctions(operators);
  auto add = [&](StringRef name, int numInputs, const Expansion &expansion) {
    addXlaOp(operators, {name}, numInputs, elementwise(expansion));
  };
  add("abs", 1, sameAs("Abs"));
  add("add", 2, sameAs("Add", "Or"));
  add("and", 2, sameAs("BitwiseAnd", "And"));
  add("compare", 2, expandCompare);
  add("divide", 2, binary(divide));
  add("imag", 1, unary([](Expr x) { return x.like(0).expand({x.sizes()}); }));
  add("maximum", 2, sameAs("Max"));
  add("minimum", 2, sameAs("Min"));
  add("multiply", 2, sameAs("Mul", "And"));
  add("negate", 1, sameAs("Neg"));
  add("not", 1, sameAs("BitwiseNot", "Not"));
  add("or", 2, sameAs("BitwiseOr", "Or"));
  add("power", 2, sameAs("Pow"));
  add("real", 1, sameAs("Identity"));
  add("remainder", 2, binary(takeRemainder));
  add("sign", 1, unary(sign));
  add("subtract", 2, sameAs("Sub"));
  add("xor", 2, sameAs("BitwiseXor", "Xor"));

  addXlaOp(operators, {"clamp"}, 3, [](Node &node) {
    Expr x = node.input(1);
    if (isa<ComplexType>(x.getElementType())) {
      for (Expr &operand : node.inputs)
        operand = matchOrScalar(operand, x);
      return expandComplexOp(node);
    }
    checkArithmetic(node, x);
    return Exprs{minimum(maximum(x, matchOrScalar(node.input(0), x)),
                         matchOrScalar(node.input(2), x))};
  });
  addXlaOp(operators, {"convert"}, 1, [](Node &node) {
    return Exprs{convertElements(node.input(0), getResultElementType(node))};
  });
  addXlaOp(operators, {"select"}, 3, [](Node &node) {
    Expr x = node.input(1);
    if (!isBool(node.input(0)))
      return node.refuse("the condition has type " +
                         describeType(node.input(0).getElementType()) +
                         ", expected bool");
    return Exprs{
        where(matchOrScalar(node.input(0), x), x, match(node.input(2), x))};
  });
}

} // namespace onnxcc::legalize
