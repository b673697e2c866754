//===- Scalar.cpp - Arithmetic on single elements -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scalar.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace onnxcc::to_linalg {

static unsigned getWidth(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getWidth(complex.getElementType());
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 64;
}

Type getStorageType(Type type) {
  if (type.isIndex() || type.isInteger(1))
    return type;
  unsigned width = std::max(getWidth(type), 8U);
  if (isa<FloatType>(type) && width > 8)
    return type;
  return IntegerType::get(type.getContext(), width);
}

Type getComputeType(Type type) {
  if (isa<FloatType>(type) && getWidth(type) < 32)
    return Float32Type::get(type.getContext());
  return type;
}

static Scalar fromBits(ImplicitLocOpBuilder &b, const APInt &bits, Type type) {
  Type storage = getStorageType(type);
  auto attr = IntegerAttr::get(storage, bits.zextOrTrunc(getWidth(storage)));
  return {b, arith::ConstantOp::create(b, b.getLoc(), attr), type};
}

Scalar Scalar::get(ImplicitLocOpBuilder &b, const Scalar &number, Type type) {
  if (!number.isLiteral())
    return number.to(type);
  auto real = dyn_cast<FloatType>(type);
  if (!real) {
    int64_t whole = std::visit([](auto x) { return static_cast<int64_t>(x); },
                               number.literal);
    return fromBits(b, APInt(64, whole).sextOrTrunc(getWidth(type)), type);
  }
  APFloat rounded(*number.getConstant());
  bool isInexact = false;
  rounded.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &isInexact);
  if (getStorageType(type) != type)
    return fromBits(b, rounded.bitcastToAPInt(), type);
  auto attr = FloatAttr::get(type, rounded);
  return {b, arith::ConstantOp::create(b, b.getLoc(), attr), type};
}

std::optional<double> Scalar::getConstant() const {
  if (isLiteral())
    return std::visit([](auto x) { return static_cast<double>(x); }, literal);
  if (FloatAttr real; matchPattern(value, m_Constant(&real)))
    return real.getValueAsDouble();
  if (APInt bits; !isFloat() && matchPattern(value, m_ConstantInt(&bits)))
    return bits.trunc(getWidth(type)).roundToDouble(!isUnsigned());
  return std::nullopt;
}

Scalar Scalar::lowest() const {
  if (isFloat() || isUnsigned())
    return like(isFloat() ? -HUGE_VAL : 0);
  return fromBits(*builder, APInt::getSignedMinValue(getWidth(type)), type);
}

Scalar Scalar::highest() const {
  if (isFloat() || isUnsigned())
    return like(isFloat() ? HUGE_VAL : -1);
  return fromBits(*builder, APInt::getSignedMaxValue(getWidth(type)), type);
}

Scalar Scalar::bitcast(Type target) const {
  Type storage = getStorageType(target);
  if (storage == value.getType())
    return {*builder, value, target};
  return {*builder, builder->createOrFold<arith::BitcastOp>(storage, value),
          target};
}

static void unify(Scalar &a, Scalar &b) {
  if (a.isLiteral())
    a = b.like(a);
  else
    b = a.like(b);
}

template <typename Float, typename Signed, typename Unsigned = Signed>
static Scalar combine(Scalar a, Scalar b) {
  unify(a, b);
  // Folding expects a constant on the right.
  if (Signed::template hasTrait<OpTrait::IsCommutative>() && a.getConstant())
    std::swap(a, b);
  if (a.isFloat())
    return a.apply<Float>(b);
  return a.isUnsigned() ? a.apply<Unsigned>(b) : a.apply<Signed>(b);
}

Scalar operator+(Scalar a, Scalar b) {
  return combine<arith::AddFOp, arith::AddIOp>(a, b);
}
Scalar operator-(Scalar a, Scalar b) {
  return combine<arith::SubFOp, arith::SubIOp>(a, b);
}
Scalar operator*(Scalar a, Scalar b) {
  return combine<arith::MulFOp, arith::MulIOp>(a, b);
}
Scalar operator&(Scalar a, Scalar b) {
  return combine<arith::AndIOp, arith::AndIOp>(a, b);
}
Scalar operator|(Scalar a, Scalar b) {
  return combine<arith::OrIOp, arith::OrIOp>(a, b);
}
Scalar operator^(Scalar a, Scalar b) {
  return combine<arith::XOrIOp, arith::XOrIOp>(a, b);
}
Scalar min(Scalar a, Scalar b) {
  return combine<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(a, b);
}
Scalar max(Scalar a, Scalar b) {
  return combine<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(a, b);
}

/// Whether an integer division by `divisor` can trap.
static Scalar canTrap(Scalar divisor) {
  return divisor.isUnsigned() ? divisor == 0 : (divisor == 0) | (divisor == -1);
}

Scalar operator/(Scalar a, Scalar b) {
  unify(a, b);
  if (a.isFloat())
    return a.apply<arith::DivFOp>(b);
  Scalar traps = canTrap(b), safe = select(traps, 1, b);
  return select(traps, a * b,
                a.isUnsigned() ? a.apply<arith::DivUIOp>(safe)
                               : a.apply<arith::DivSIOp>(safe));
}

Scalar operator%(Scalar a, Scalar b) {
  unify(a, b);
  return combine<arith::RemFOp, arith::RemSIOp, arith::RemUIOp>(
      a, a.isFloat() ? b : select(canTrap(b), 1, b));
}

Scalar floorMod(Scalar a, Scalar b) {
  unify(a, b);
  Scalar rest = a % b;
  if (a.isUnsigned())
    return rest;
  if (a.isFloat())
    rest = select(rest == 0, rest.apply<math::CopySignOp>(b), rest);
  return select((rest != 0) & ((rest < 0) ^ (b < 0)), rest + b, rest);
}

template <typename Op> static Scalar shift(Scalar a, Scalar b) {
  unify(a, b);
  Scalar amount = b & (int64_t{getWidth(a.getType())} - 1);
  return select(amount == b, a.apply<Op>(amount), 0);
}
Scalar operator<<(Scalar a, Scalar b) { return shift<arith::ShLIOp>(a, b); }
Scalar operator>>(Scalar a, Scalar b) { return shift<arith::ShRUIOp>(a, b); }

using FloatTest = arith::CmpFPredicate;
using IntTest = arith::CmpIPredicate;

static Scalar compare(Scalar a, Scalar b, FloatTest real, IntTest isSigned,
                      IntTest isUnsigned) {
  unify(a, b);
  ImplicitLocOpBuilder &builder = a.getBuilder();
  Value x = a.getValue(), y = b.getValue();
  return {builder,
          a.isFloat() ? builder.createOrFold<arith::CmpFOp>(real, x, y)
                      : builder.createOrFold<arith::CmpIOp>(
                            a.isUnsigned() ? isUnsigned : isSigned, x, y),
          builder.getI1Type()};
}

Scalar operator==(Scalar a, Scalar b) {
  return compare(a, b, FloatTest::OEQ, IntTest::eq, IntTest::eq);
}
Scalar operator!=(Scalar a, Scalar b) {
  return compare(a, b, FloatTest::UNE, IntTest::ne, IntTest::ne);
}
Scalar operator<(Scalar a, Scalar b) {
  return compare(a, b, FloatTest::OLT, IntTest::slt, IntTest::ult);
}
Scalar operator<=(Scalar a, Scalar b) {
  return compare(a, b, FloatTest::OLE, IntTest::sle, IntTest::ule);
}
Scalar operator>(Scalar a, Scalar b) {
  return compare(a, b, FloatTest::OGT, IntTest::sgt, IntTest::ugt);
}
Scalar operator>=(Scalar a, Scalar b) {
  return compare(a, b, FloatTest::OGE, IntTest::sge, IntTest::uge);
}

Scalar operator-(Scalar x) {
  return x.isFloat() ? x.apply<arith::NegFOp>() : 0 - x;
}
Scalar operator~(Scalar x) { return x ^ -1; }

Scalar select(Scalar condition, Scalar a, Scalar b) {
  unify(a, b);
  ImplicitLocOpBuilder &builder = a.getBuilder();
  return {builder,
          builder.createOrFold<arith::SelectOp>(condition.getValue(),
                                                a.getValue(), b.getValue()),
          a.getType()};
}

Scalar clamp(Scalar x, Scalar low, Scalar high) {
  return min(max(x, low), high);
}

Scalar abs(Scalar x) {
  if (x.isFloat())
    return x.apply<math::AbsFOp>();
  return x.isUnsigned() ? x : max(x, -x);
}

Scalar isNaN(Scalar x) {
  return compare(x, x, FloatTest::UNO, IntTest::ne, IntTest::ne);
}

/// An integer to an integer power, by squaring.
static Scalar powOfIntegers(Scalar x, Scalar exponent) {
  // From the 64th power on, an even number gives 0, and the powers of an odd
  // one repeat with a period that divides 2^(width - 2).
  std::optional<double> known = exponent.getConstant();
  int bits = static_cast<int>(
      std::min(getWidth(x.getType()), getWidth(exponent.getType())));
  Scalar result = x.like(1), square = x;
  for (int bit = 0; bit < bits && (!known || *known >= std::exp2(bit)); ++bit) {
    result = select(((exponent >> bit) & 1) != 0, result * square, result);
    square = square * square;
  }
  result = select((exponent >= 64) & ((x & 1) == 0), 0, result);
  Scalar inverse = select((exponent & 1) != 0, 1 / x, abs(1 / x));
  return select(exponent < 0, inverse, result);
}

Scalar pow(Scalar x, Scalar exponent) {
  if (exponent.isLiteral())
    exponent = x.like(exponent);
  Type f64 = x.getBuilder().getF64Type();
  if (!x.isFloat())
    return exponent.isFloat() ? pow(x.to(f64), exponent).to(x.getType())
                              : powOfIntegers(x, exponent);
  double known = exponent.getConstant().value_or(0);
  if (known == 1 || known == 2 || known == 3)
    return known == 1 ? x : pow(x, known - 1) * x;
  if (known == 4)
    return pow(x * x, 2);
  if (known == -1)
    return 1 / x;
  // Unlike the square root, the power is +0 at -0 and infinite at -infinity.
  if (known == 0.5)
    return select(x == x.lowest(), x.highest(), abs(sqrt(x)));
  if (getWidth(exponent.getType()) > 32 || !exponent.isFloat())
    return x.to(f64).apply<math::PowFOp>(exponent).to(x.getType());
  return x.apply<math::PowFOp>(exponent);
}

Scalar saturate(Scalar x, Type target) {
  Scalar zero = Scalar::get(x.getBuilder(), 0, target);
  Scalar low = zero.lowest(), high = zero.highest(), rounded = roundEven(x);
  Scalar result = clamp(rounded, *low.getConstant(), *high.getConstant());
  // The greatest value of a wide integer rounds up as a float.
  if (getWidth(target) > 16)
    return select(rounded >= *high.getConstant(), high, result.to(target));
  return result.to(target);
}

Scalar exp(Scalar x) { return x.apply<math::ExpOp>(); }
Scalar log(Scalar x) { return x.apply<math::LogOp>(); }
Scalar sqrt(Scalar x) { return x.apply<math::SqrtOp>(); }
Scalar tanh(Scalar x) { return x.apply<math::TanhOp>(); }
Scalar floor(Scalar x) { return x.apply<math::FloorOp>(); }
Scalar ceil(Scalar x) { return x.apply<math::CeilOp>(); }
Scalar roundEven(Scalar x) { return x.apply<math::RoundEvenOp>(); }

Scalar sigmoid(Scalar x) {
  // exp(-x) would overflow while the result is still above zero.
  Scalar small = exp(-abs(x));
  return select(x < 0, small, 1) / (1 + small);
}

Scalar softplus(Scalar x) {
  // log(1 + small), corrected for the rounding of the sum.
  Scalar small = exp(-abs(x)), sum = 1 + small;
  return max(x, 0) + (log(sum) + (small - (sum - 1)) / sum);
}

} // namespace onnxcc::to_linalg
