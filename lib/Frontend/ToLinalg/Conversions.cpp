//===- Conversions.cpp - Conversions between element types ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// No target computes with floats of at most 8 bits, so they are encoded and
// decoded with integer operations.
//
//===----------------------------------------------------------------------===//

#include "Conversions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace onnxcc::to_linalg {

namespace {
/// The encoding of a small float that has a sign and a mantissa.
struct Format {
  explicit Format(Type type)
      : semantics(cast<FloatType>(type).getFloatSemantics()),
        mantissaBits(static_cast<int>(APFloat::semanticsPrecision(semantics)) -
                     1),
        minExponent(APFloat::semanticsMinExponent(semantics)),
        signBit(1 << (APFloat::semanticsSizeInBits(semantics) - 1)),
        largest(getCode(APFloat::getLargest(semantics))) {
    if (APFloat::semanticsHasInf(semantics))
      infinity = getCode(APFloat::getInf(semantics));
    if (APFloat::semanticsHasNaN(semantics))
      nan = getCode(APFloat::getNaN(semantics));
  }

  static int getCode(const APFloat &value) {
    return static_cast<int>(value.bitcastToAPInt().getZExtValue());
  }
  /// What the exponent field differs by from that of a `float`.
  int getRebias() const { return (126 + minExponent) << mantissaBits; }
  /// The distance between subnormal numbers.
  double getQuantum() const { return std::exp2(minExponent - mantissaBits); }

  const llvm::fltSemantics &semantics;
  int mantissaBits, minExponent, signBit, largest;
  std::optional<int> infinity, nan;
};
} // namespace

static constexpr int floatMantissaBits = 23;

static bool isSmallFloat(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() <= 8;
}

static Scalar decode(Scalar x) {
  Builder &b = x.getBuilder();
  Type f32 = b.getF32Type();
  Scalar code = x.bitcast(b.getIntegerType(8, false)).to(b.getI32Type());
  if (isa<Float8E8M0FNUType>(x.getType())) {
    Scalar power = (code << floatMantissaBits).bitcast(f32);
    return select(code == 255, NAN, select(code == 0, 0x1p-127, power));
  }
  Format format(x.getType());
  Scalar magnitude = code & (format.signBit - 1);
  Scalar normal = (magnitude + format.getRebias())
                  << (floatMantissaBits - format.mantissaBits);
  Scalar value =
      select(magnitude < (1 << format.mantissaBits),
             magnitude.to(f32) * format.getQuantum(), normal.bitcast(f32));
  value = select(magnitude > format.largest, NAN, value);
  if (format.infinity)
    value = select(magnitude == *format.infinity, HUGE_VAL, value);
  value = select((code & format.signBit) != 0, -value, value);
  return format.nan ? select(code == *format.nan, NAN, value) : value;
}

/// A `float` that rounds to fewer bits as `x` itself does: one with an odd
/// mantissa if it is inexact.
static Scalar roundToOdd(Scalar x) {
  Builder &b = x.getBuilder();
  Scalar rounded = x.to(b.getF32Type());
  if (!x.getType().isF64())
    return rounded;
  Scalar bits = rounded.bitcast(b.getI32Type());
  Scalar odd = select(abs(x) < abs(rounded), bits - 1, bits) | 1;
  return select(x == rounded, bits, odd).bitcast(b.getF32Type());
}

static Scalar encodeExponent(Scalar x, Rounding rounding) {
  Scalar bits = abs(x).bitcast(x.getBuilder().getI32Type());
  constexpr int unit = 1 << floatMantissaBits;
  int carry = rounding.mode == "nearest" ? unit / 2 : 0;
  Scalar code =
      (bits + (rounding.mode == "up" ? unit - 1 : carry)) >> floatMantissaBits;
  Scalar isTiny = bits < unit / 2;
  code = select(bits <= unit / 2, 0, code);
  code = rounding.saturates ? min(code, 254) : select(isTiny, 255, code);
  return select(isNaN(x), 255, code);
}

static Scalar encodeSigned(Scalar x, const Format &format, bool saturates) {
  Type i32 = x.getBuilder().getI32Type();
  Scalar bits = abs(x).bitcast(i32);
  int dropped = floatMantissaBits - format.mantissaBits;
  Scalar rounded = bits + ((1 << (dropped - 1)) - 1) + ((bits >> dropped) & 1);
  Scalar code = select(abs(x) < std::exp2(format.minExponent),
                       roundEven(abs(x) / format.getQuantum()).to(i32),
                       (rounded >> dropped) - format.getRebias());
  int overflow = format.largest;
  if (!saturates && format.nan)
    overflow = format.infinity.value_or(*format.nan);
  code = select(code > format.largest, overflow, code);
  Scalar isNegative = x.bitcast(i32) < 0;
  // Some formats spend the code of the negative zero on NaN.
  if (format.nan == format.signBit)
    isNegative = isNegative & (code != 0);
  code = select(isNaN(x), format.nan.value_or(format.signBit), code);
  return select(isNegative, code | format.signBit, code);
}

static Scalar encode(Scalar x, Type target, Rounding rounding) {
  x = roundToOdd(x);
  Scalar code = isa<Float8E8M0FNUType>(target)
                    ? encodeExponent(x, rounding)
                    : encodeSigned(x, Format(target), rounding.saturates);
  return code.to(x.getBuilder().getI8Type()).bitcast(target);
}

template <typename Op> static Scalar castWith(Scalar x, Type target) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  return {b, b.createOrFold<Op>(getStorageType(target), x.getValue()), target};
}

/// What no integer type can hold becomes the least `int32` or `int64`, as on
/// x86. Narrower types then wrap around.
static Scalar truncateFloat(Scalar x, Type target) {
  Builder &b = x.getBuilder();
  bool isWide =
      target.isIndex() || target.isInteger(64) || target.isUnsignedInteger(32);
  double limit = isWide ? 0x1p63 : 0x1p31;
  Scalar result = castWith<arith::FPToSIOp>(select(abs(x) < limit, x, -limit),
                                            b.getIntegerType(isWide ? 64 : 32));
  if (!target.isUnsignedInteger(64))
    return result.to(target);
  Scalar isHigh = (x >= limit) & (x < 2 * limit);
  return select(isHigh, castWith<arith::FPToUIOp>(select(isHigh, x, 0), target),
                result);
}

static Scalar convertInteger(Scalar x, Type target) {
  Builder &b = x.getBuilder();
  if (x.getType().isIndex())
    return castWith<arith::IndexCastOp>(x, b.getI64Type()).to(target);
  if (target.isIndex())
    return castWith<arith::IndexCastOp>(x.to(b.getI64Type()), target);
  int from = static_cast<int>(x.getType().getIntOrFloatBitWidth());
  if (from > 1 && from < 8) {
    Scalar byte = x.bitcast(b.getI8Type()) & ((1 << from) - 1);
    int sign = x.isUnsigned() ? 0 : 1 << (from - 1);
    return ((byte ^ sign) - sign).to(target);
  }
  if (isa<FloatType>(target)) {
    Type wide = getComputeType(target);
    return (x.isUnsigned() ? castWith<arith::UIToFPOp>(x, wide)
                           : castWith<arith::SIToFPOp>(x, wide))
        .to(target);
  }
  int to = static_cast<int>(target.getIntOrFloatBitWidth());
  if (to < 8)
    return (x.to(b.getI8Type()) & ((1 << to) - 1)).bitcast(target);
  if (to <= from)
    return to == from ? x.bitcast(target)
                      : castWith<arith::TruncIOp>(x, target);
  return x.isUnsigned() ? castWith<arith::ExtUIOp>(x, target)
                        : castWith<arith::ExtSIOp>(x, target);
}

Scalar convert(Scalar x, Type target, Rounding rounding) {
  Type source = x.getType();
  if (source == target)
    return x;
  if (isSmallFloat(source))
    return convert(decode(x), target, rounding);
  if (isSmallFloat(target))
    return encode(x, target, rounding);
  if (target.isInteger(1))
    return x.widen() != 0;
  if (!x.isFloat())
    return convertInteger(x, target);
  if (!isa<FloatType>(target))
    return truncateFloat(x.widen(), target);
  if (source.getIntOrFloatBitWidth() < target.getIntOrFloatBitWidth())
    return castWith<arith::ExtFOp>(x, target);
  return castWith<arith::TruncFOp>(x.widen(), target);
}

Scalar Scalar::to(Type target) const { return convert(*this, target, {}); }

} // namespace onnxcc::to_linalg
