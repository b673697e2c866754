//===- Scalars.cpp - What each scalar op computes -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringMap.h"

#include <cmath>

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::fold;

unsigned fold::getWidth(Type type) {
  if (type.isIndex())
    return 64;
  unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  return width <= 64 ? width : 0;
}

//===----------------------------------------------------------------------===//
// Float formats
//===----------------------------------------------------------------------===//

std::optional<FloatFormat> FloatFormat::get(Type type) {
  if (!isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type))
    return std::nullopt;
  auto real = cast<FloatType>(type);
  return FloatFormat(static_cast<int>(real.getWidth()),
                     static_cast<int>(real.getFPMantissaWidth()) - 1);
}

// APFloat could convert the 16-bit formats too, but is too slow for weights.

double FloatFormat::decode(Bits bits) const {
  if (width == 32)
    return llvm::bit_cast<float>(static_cast<uint32_t>(bits));
  if (width == 64)
    return llvm::bit_cast<double>(bits);
  int one = 1 << fractionBits, maxExponent = 0x7fff >> fractionBits;
  int exponent = static_cast<int>(bits >> fractionBits) & maxExponent;
  int fraction = static_cast<int>(bits) & (one - 1);
  double magnitude = fraction ? NAN : INFINITY;
  if (exponent != maxExponent)
    magnitude =
        std::ldexp(exponent ? one + fraction : fraction,
                   std::max(exponent, 1) - maxExponent / 2 - fractionBits);
  return bits & 0x8000 ? -magnitude : magnitude;
}

Bits FloatFormat::encode(double value) const {
  if (width == 32)
    return llvm::bit_cast<uint32_t>(static_cast<float>(value));
  if (width == 64)
    return llvm::bit_cast<uint64_t>(value);
  int maxExponent = 0x7fff >> fractionBits, bias = maxExponent / 2;
  Bits sign = std::signbit(value) ? 0x8000 : 0;
  Bits infinity = static_cast<Bits>(maxExponent) << fractionBits;
  if (std::isnan(value))
    return sign | infinity | Bits(1) << (fractionBits - 1);
  int exponent = std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias)
    return sign | infinity;
  // The leading one, and any carry from rounding, add to the exponent's field.
  auto significand = static_cast<Bits>(
      std::nearbyint(std::ldexp(std::fabs(value), fractionBits - exponent)));
  return sign | ((static_cast<Bits>(exponent + bias - 1) << fractionBits) +
                 significand);
}

Bits FloatFormat::encodeInteger(uint64_t magnitude, bool negative) const {
  // A narrower format only needs to know whether any of the bits that a double
  // would drop is set.
  constexpr uint64_t dropped = (1 << 11) - 1;
  if (width < 64 && magnitude >> 53 && magnitude & dropped)
    magnitude = (magnitude & ~dropped) | (dropped + 1);
  auto value = static_cast<double>(magnitude);
  return encode(negative ? -value : value);
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

/// An op's name, followed by the predicate if it is a comparison.
static std::string getKey(Operation *op) {
  std::string name = op->getName().getStringRef().str();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return name + " " + stringifyEnum(compare.getPredicate()).str();
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return name + " " + stringifyEnum(compare.getPredicate()).str();
  return name;
}

static bool canDivideSigned(const Integers &x) {
  return x.b != 0 && !(x.signedB == -1 && x.signedA == llvm::minIntN(x.width));
}

static Bits power(Bits base, Bits exponent) {
  Bits result = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1)
      result *= base;
  return result;
}

/// A negative power is a fraction, which truncates to 0, unless of 1 or -1.
static Bits signedPower(const Integers &x) {
  if (x.signedB >= 0 || x.signedA == 1 || x.signedA == -1)
    return power(x.a, x.b);
  return 0;
}

#define PARTIAL(name, isDefined, result)                                       \
  {name, [](const Integers &x) -> std::optional<Bits> {                        \
     if (!(isDefined))                                                         \
       return std::nullopt;                                                    \
     return static_cast<Bits>(result);                                         \
   }}
#define TOTAL(name, result) PARTIAL(name, true, result)

IntegerFunction fold::getIntegerFunction(Operation *op) {
  static const llvm::StringMap<IntegerFunction> functions = {
      TOTAL("arith.addi", x.a + x.b),
      TOTAL("arith.subi", x.a - x.b),
      TOTAL("arith.muli", (x.a * x.b)),
      PARTIAL("arith.divui", x.b, x.a / x.b),
      PARTIAL("arith.remui", x.b, x.a % x.b),
      PARTIAL("arith.ceildivui", x.b, llvm::divideCeil(x.a, x.b)),
      PARTIAL("arith.divsi", canDivideSigned(x), x.signedA / x.signedB),
      PARTIAL("arith.remsi", canDivideSigned(x), x.signedA % x.signedB),
      PARTIAL("arith.ceildivsi", canDivideSigned(x),
              llvm::divideCeilSigned(x.signedA, x.signedB)),
      PARTIAL("arith.floordivsi", canDivideSigned(x),
              llvm::divideFloorSigned(x.signedA, x.signedB)),
      TOTAL("arith.andi", (x.a & x.b)),
      TOTAL("arith.ori", x.a | x.b),
      TOTAL("arith.xori", x.a ^ x.b),
      PARTIAL("arith.shli", x.b < x.width, x.a << x.b),
      PARTIAL("arith.shrui", x.b < x.width, x.a >> x.b),
      PARTIAL("arith.shrsi", x.b < x.width, x.signedA >> x.b),
      TOTAL("arith.maxui", std::max(x.a, x.b)),
      TOTAL("arith.minui", std::min(x.a, x.b)),
      TOTAL("arith.maxsi", std::max(x.signedA, x.signedB)),
      TOTAL("arith.minsi", std::min(x.signedA, x.signedB)),
      TOTAL("arith.cmpi eq", x.a == x.b),
      TOTAL("arith.cmpi ne", x.a != x.b),
      TOTAL("arith.cmpi ult", x.a < x.b),
      TOTAL("arith.cmpi ule", x.a <= x.b),
      TOTAL("arith.cmpi ugt", x.a > x.b),
      TOTAL("arith.cmpi uge", x.a >= x.b),
      TOTAL("arith.cmpi slt", x.signedA < x.signedB),
      TOTAL("arith.cmpi sle", x.signedA <= x.signedB),
      TOTAL("arith.cmpi sgt", x.signedA > x.signedB),
      TOTAL("arith.cmpi sge", x.signedA >= x.signedB),
      TOTAL("arith.bitcast", x.a),
      TOTAL("arith.trunci", x.a),
      TOTAL("arith.extui", x.a),
      TOTAL("arith.extsi", x.signedA),
      TOTAL("arith.index_castui", x.a),
      TOTAL("arith.index_cast", x.signedA),
      TOTAL("math.absi", x.signedA < 0 ? -x.a : x.a),
      TOTAL("math.ctpop", llvm::popcount(x.a)),
      TOTAL("math.ctlz", x.width - llvm::bit_width(x.a)),
      TOTAL("math.cttz", x.a ? llvm::countr_zero(x.a) : x.width),
      PARTIAL("math.ipowi", x.a || x.signedB >= 0, signedPower(x)),
  };
  return functions.lookup(getKey(op));
}

#undef TOTAL
#undef PARTIAL

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

/// IEEE 754's maximum: NaN wins, and 0 is greater than -0.
static double maximum(double a, double b) {
  if (std::isunordered(a, b))
    return a + b;
  return a > b || (a == b && !std::signbit(a)) ? a : b;
}

#define FUNCTION(name, result)                                                 \
  {name, [](double a, double b) -> double { return result; }}

// A double has over twice the precision of the narrower formats, so rounding
// its sum, product, quotient or root again gives their correctly rounded one.
FloatFunction fold::getFloatFunction(Operation *op) {
  static const llvm::StringMap<FloatFunction> functions = {
      FUNCTION("arith.addf", a + b),
      FUNCTION("arith.subf", a - b),
      FUNCTION("arith.mulf", (a * b)),
      FUNCTION("arith.divf", a / b),
      FUNCTION("arith.remf", std::fmod(a, b)),
      FUNCTION("arith.negf", -a),
      FUNCTION("arith.maximumf", maximum(a, b)),
      FUNCTION("arith.minimumf", -maximum(-a, -b)),
      FUNCTION("arith.maxnumf", std::fmax(a, b)),
      FUNCTION("arith.minnumf", std::fmin(a, b)),
      FUNCTION("arith.extf", a),
      FUNCTION("arith.truncf", a),
      FUNCTION("arith.cmpf false", false),
      FUNCTION("arith.cmpf oeq", a == b),
      FUNCTION("arith.cmpf one", std::islessgreater(a, b)),
      FUNCTION("arith.cmpf olt", a < b),
      FUNCTION("arith.cmpf ole", a <= b),
      FUNCTION("arith.cmpf ogt", a > b),
      FUNCTION("arith.cmpf oge", a >= b),
      FUNCTION("arith.cmpf ord", !std::isunordered(a, b)),
      FUNCTION("arith.cmpf ueq", !std::islessgreater(a, b)),
      FUNCTION("arith.cmpf une", a != b),
      FUNCTION("arith.cmpf ult", !(a >= b)),
      FUNCTION("arith.cmpf ule", !(a > b)),
      FUNCTION("arith.cmpf ugt", !(a <= b)),
      FUNCTION("arith.cmpf uge", !(a < b)),
      FUNCTION("arith.cmpf uno", std::isunordered(a, b)),
      FUNCTION("arith.cmpf true", true),
      FUNCTION("math.isnan", std::isnan(a)),
      FUNCTION("math.isinf", std::isinf(a)),
      FUNCTION("math.isfinite", std::isfinite(a)),
      FUNCTION("math.absf", std::fabs(a)),
      FUNCTION("math.copysign", std::copysign(a, b)),
      FUNCTION("math.ceil", std::ceil(a)),
      FUNCTION("math.floor", std::floor(a)),
      FUNCTION("math.trunc", std::trunc(a)),
      FUNCTION("math.round", std::round(a)),
      FUNCTION("math.roundeven", std::nearbyint(a)),
      FUNCTION("math.sqrt", std::sqrt(a)),
      FUNCTION("math.rsqrt", 1 / std::sqrt(a)),
      FUNCTION("math.cbrt", std::cbrt(a)),
      FUNCTION("math.powf", std::pow(a, b)),
      FUNCTION("math.exp", std::exp(a)),
      FUNCTION("math.exp2", std::exp2(a)),
      FUNCTION("math.expm1", std::expm1(a)),
      FUNCTION("math.log", std::log(a)),
      FUNCTION("math.log2", std::log2(a)),
      FUNCTION("math.log10", std::log10(a)),
      FUNCTION("math.log1p", std::log1p(a)),
      FUNCTION("math.erf", std::erf(a)),
      FUNCTION("math.erfc", std::erfc(a)),
      FUNCTION("math.sin", std::sin(a)),
      FUNCTION("math.cos", std::cos(a)),
      FUNCTION("math.tan", std::tan(a)),
      FUNCTION("math.asin", std::asin(a)),
      FUNCTION("math.acos", std::acos(a)),
      FUNCTION("math.atan", std::atan(a)),
      FUNCTION("math.atan2", std::atan2(a, b)),
      FUNCTION("math.sinh", std::sinh(a)),
      FUNCTION("math.cosh", std::cosh(a)),
      FUNCTION("math.tanh", std::tanh(a)),
      FUNCTION("math.asinh", std::asinh(a)),
      FUNCTION("math.acosh", std::acosh(a)),
      FUNCTION("math.atanh", std::atanh(a)),
  };
  if (auto truncate = dyn_cast<arith::TruncFOp>(op))
    if (truncate.getRoundingmode())
      return nullptr;
  return functions.lookup(getKey(op));
}

#undef FUNCTION
