//===- Complex.cpp - XLA's complex numbers, and its Fourier transforms ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op is computed on the parts, in double precision. Functions have their
// principal values, with the cuts that C gives them.
//
//===----------------------------------------------------------------------===//

#include "../Complex.h"
#include "XLA.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace onnxcc::legalize {

/// `a` times `b`, where a zero `b` wins over an infinity.
static Expr scaleBy(Expr a, Expr b) { return where(equal(b, 0), b, a * b); }

static Complex timesI(Complex z) { return {-z.imaginary, z.real}; }

static Complex fromPolar(Expr length, Expr angle) {
  return {length * angle.apply("Cos"), scaleBy(length, angle.apply("Sin"))};
}

static Complex exponential(Complex z) {
  return fromPolar(z.real.apply("Exp"), z.imaginary);
}

static Complex exponentialMinusOne(Complex z) {
  Expr sine = (z.imaginary / 2).apply("Sin");
  return {expMinusOne(z.real) * z.imaginary.apply("Cos") - 2 * sine * sine,
          exponential(z).imaginary};
}

static Complex logarithm(Complex z) {
  Expr length = z.getMagnitude();
  Expr a = z.real.apply("Abs"), b = z.imaginary.apply("Abs"),
       large = maximum(a, b), small = minimum(a, b);
  return {where((length > 0.5) & (length < 2),
                logOnePlus((large - 1) * (large + 1) + small * small) / 2,
                length.apply("Log")),
          arcTangent(z.imaginary, z.real)};
}

static Complex logarithmOfOnePlus(Complex z) {
  Complex far = logarithm({z.real + 1, z.imaginary});
  return {
      where(z.getMagnitude() < 0.5,
            logOnePlus(z.real * (z.real + 2) + z.imaginary * z.imaginary) / 2,
            far.real),
      far.imaginary};
}

static Complex squareRoot(Complex z) {
  Expr height = z.imaginary.apply("Abs"), isEndless = equal(height, HUGE_VAL);
  Expr large =
      where(isEndless, height,
            (z.getMagnitude() / 2 + z.real.apply("Abs") / 2).apply("Sqrt"));
  Expr small = where(equal(large, 0) | isEndless, large, height / (2 * large));
  return {where(z.real < 0, small, large),
          copySign(where(z.real < 0, large, small), z.imaginary)};
}

static Complex invert(Complex z) { return Complex{z.real.like(1)} / z; }

static Complex sine(Complex z) {
  return {scaleBy(z.imaginary.apply("Cosh"), z.real.apply("Sin")),
          z.real.apply("Cos") * z.imaginary.apply("Sinh")};
}

static Complex cosine(Complex z) {
  return {z.real.apply("Cos") * z.imaginary.apply("Cosh"),
          -scaleBy(z.imaginary.apply("Sinh"), z.real.apply("Sin"))};
}

/// The quotient is reduced by the square of the hyperbolic cosine, which may
/// overflow.
static Complex hyperbolicTangent(Complex z) {
  Expr t = z.real.apply("Tanh"), secant = 1 / z.real.apply("Cosh");
  Expr c = z.imaginary.apply("Cos") * secant, divisor = t * t + c * c;
  return {t / divisor, z.imaginary.apply("Sin") * secant * c / divisor};
}

static Complex power(Complex a, Complex b) {
  Complex one = {a.real.like(1)}, zero = {a.real.like(0)};
  return where(b.isZero(), one,
               where(a.isZero() & (b.real > 0) & equal(b.getImaginary(), 0),
                     zero, exponential(b * logarithm(a))));
}

static Complex angleOf(Complex y, Complex x) {
  return -timesI(logarithm((x + timesI(y)) / squareRoot(x * x + y * y)));
}

/// The real parts decide, and then the imaginary ones.
static Expr precedes(Complex a, Complex b) {
  return (a.real < b.real) |
         (equal(a.real, b.real) & (a.imaginary < b.imaginary));
}

static Expr isNaN(Complex z) {
  return z.real.apply("IsNaN") | z.imaginary.apply("IsNaN");
}
static Complex greater(Complex a, Complex b) {
  return where(precedes(b, a) | isNaN(a), a, b);
}
static Complex lesser(Complex a, Complex b) {
  return where(precedes(a, b) | isNaN(a), a, b);
}

static Exprs compare(Node &node, Complex a, Complex b) {
  node.ignore({"compare_type"});
  Expr same = equal(a.real, b.real) & equal(a.imaginary, b.imaginary);
  Exprs results = {same,
                   ~same,
                   precedes(b, a) | same,
                   precedes(b, a),
                   precedes(a, b) | same,
                   precedes(a, b)};
  int64_t direction = node.getInt("comparison_direction", -1);
  if (!node.checkRange("comparison_direction", direction, 0,
                       static_cast<int64_t>(results.size()) - 1))
    return {};
  return {results[direction]};
}

using Formula = Complex (*)(ArrayRef<Complex>);

static Formula getFormula(StringRef type) {
  using Z = ArrayRef<Complex>;
  using llvm::numbers::ln2;
  return llvm::StringSwitch<Formula>(type)
      .Case("abs", [](Z z) { return Complex{z[0].getMagnitude()}; })
      .Case("add", [](Z z) { return z[0] + z[1]; })
      .Case("atan2", [](Z z) { return angleOf(z[0], z[1]); })
      .Case("cbrt", [](Z z) { return power(z[0], {z[0].real.like(1.0 / 3)}); })
      .Case("clamp", [](Z z) { return lesser(greater(z[1], z[0]), z[2]); })
      .Case("cosine", [](Z z) { return cosine(z[0]); })
      .Case("divide", [](Z z) { return z[0] / z[1]; })
      .Case("exp2",
            [](Z z) {
              return exponential(z[0].map([](Expr x) { return x * ln2; }));
            })
      .Case("exponential", [](Z z) { return exponential(z[0]); })
      .Case("exponential_minus_one",
            [](Z z) { return exponentialMinusOne(z[0]); })
      .Case("imag", [](Z z) { return Complex{z[0].imaginary}; })
      .Case("log", [](Z z) { return logarithm(z[0]); })
      .Case("log2",
            [](Z z) {
              return logarithm(z[0]).map([](Expr x) { return x / ln2; });
            })
      .Case("log_plus_one", [](Z z) { return logarithmOfOnePlus(z[0]); })
      .Case("logistic",
            [](Z z) {
              return invert(Complex{z[0].real.like(1)} + exponential(-z[0]));
            })
      .Case("maximum", [](Z z) { return greater(z[0], z[1]); })
      .Case("minimum", [](Z z) { return lesser(z[0], z[1]); })
      .Case("multiply", [](Z z) { return z[0] * z[1]; })
      .Case("negate", [](Z z) { return -z[0]; })
      .Case("power", [](Z z) { return power(z[0], z[1]); })
      .Case("real", [](Z z) { return Complex{z[0].real}; })
      .Case("rsqrt", [](Z z) { return invert(squareRoot(z[0])); })
      .Case("sign",
            [](Z z) {
              return where(z[0].isZero(), z[0],
                           z[0] / Complex{z[0].getMagnitude()});
            })
      .Case("sine", [](Z z) { return sine(z[0]); })
      .Case("sqrt", [](Z z) { return squareRoot(z[0]); })
      .Case("subtract", [](Z z) { return z[0] - z[1]; })
      .Case("tan", [](Z z) { return -timesI(hyperbolicTangent(timesI(z[0]))); })
      .Case("tanh", [](Z z) { return hyperbolicTangent(z[0]); })
      .Default(nullptr);
}

Exprs expandComplexOp(Node &node) {
  Type type = node.input(0).getElementType();
  SmallVector<Complex> operands;
  for (Expr x : node.inputs) {
    if (x.getElementType() != type)
      return node.refuse("an operand has type " +
                         describeType(x.getElementType()) + ", expected " +
                         describeType(type));
    operands.push_back(Complex::split(x).toDouble());
  }
  if (node.type == "compare")
    return compare(node, operands[0], operands[1]);
  Formula formula = getFormula(node.type);
  if (!formula)
    return node.refuse("the op is not defined on complex numbers");
  Complex result = formula(operands);
  return {result.join(
      result.imaginary ? type : cast<ComplexType>(type).getElementType())};
}

static Exprs expandFft(Node &node) {
  enum Kind : uint8_t { Forward, Inverse, FromReal, ToReal };
  int64_t kind = node.getInt("fft_type", -1);
  IntsRef lengths = node.getInts("fft_length");
  Expr x = node.input(0);
  int64_t rank = x.rank(), first = rank - static_cast<int64_t>(lengths.size());
  if (!node.checkRange("fft_type", kind, Forward, ToReal) ||
      !node.checkRange("the number of axes", rank - first, 1, rank))
    return {};
  Complex parts = Complex::split(x);
  x = kind == FromReal ? x.unsqueeze({rank})
                       : stack({parts.real, parts.getImaginary()}, rank);
  // The one-sided transform is the one that has real numbers at its end.
  Ints axes = getRange(first, rank);
  if (kind == FromReal)
    std::reverse(axes.begin(), axes.end());
  for (int64_t axis : axes)
    x = x.apply("DFT",
                {node.integer(lengths[axis - first]), node.integer(axis)},
                {{"inverse", kind == Inverse || kind == ToReal},
                 {"onesided", kind >= FromReal && axis == rank - 1}});
  return {kind == ToReal
              ? x.squeeze({rank})
              : x.gather(rank, 0).apply("Complex", {x.gather(rank, 1)})};
}

void populateXLAComplex(Operators &operators) {
  addXlaOp(operators, {"complex"}, 2, [](Node &node) {
    return Exprs{
        node.input(0).apply("Complex", {match(node.input(1), node.input(0))})};
  });
  addXlaOp(operators, {"fft"}, 1, expandFft);
}

} // namespace onnxcc::legalize
