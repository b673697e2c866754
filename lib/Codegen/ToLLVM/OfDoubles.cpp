//===- OfDoubles.cpp - Functions of vectors of doubles --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each is a reduction that fused multiply-adds make exact, and a Taylor series.
// What lies outside the usual range goes to libm.
//
//===----------------------------------------------------------------------===//

#include "DoubleBuilder.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

/// Each in parts, of which the next is what the last has rounded away.
static constexpr double ln2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static constexpr double pi[] = {0x1.921fb54442d18p1, 0x1.1a62633145c07p-53,
                                -0x1.f1976b7ed8fbcp-109};

/// `count` coefficients, each `sign` times the last: the reciprocals of every
/// `step`th number from `first` on, or of their factorials.
static SmallVector<double> getSeries(int first, int step, int count, int sign,
                                     bool ofFactorials) {
  SmallVector<double> series;
  for (int i = 0, n = first, factor = 1; i < count;
       ++i, n += step, factor *= sign) {
    double divisor = n;
    for (int k = 2; ofFactorials && k < n; ++k)
      divisor *= k;
    series.push_back(factor / divisor);
  }
  return series;
}

namespace {
class DoubleFunctions : onnxcc::to_llvm::DoubleBuilder {
public:
  explicit DoubleFunctions(Operation *op)
      : DoubleBuilder(op, /*hasFMA=*/true), x(operand(0)) {}

  Value exp();
  Value tanh();
  Value log();
  Value power();
  Value sine(bool isCosine);
  Value arcTangent();

private:
  Value negate(Value y) { return arith::NegFOp::create(b, y); }
  Value isOutsideExp(Value y) { return compare(Predicate::UGT, abs(y), 700); }
  Value isOutsideLog() {
    return either(compare(Predicate::ULT, x, 0x1p-1022),
                  compare(Predicate::OEQ, x, HUGE_VAL));
  }
  /// `p` and a power of two `s` such that exp(high + low) is s * (1 + p).
  std::pair<Value, Value> reduceExp(Value high, Value low);
  /// Two parts whose sum is within 2^-60 of the logarithm.
  std::pair<Value, Value> getLogarithm();

  Value x;
};
} // namespace

std::pair<Value, Value> DoubleFunctions::reduceExp(Value high, Value low) {
  Value shifted = fma(high, real(1 / ln2[0]), real(shifter + 1023));
  Value n = sub(shifted, real(shifter + 1023));
  Value r = add(fma(n, real(-ln2[0]), high), fma(n, real(-ln2[1]), low));
  return {fma(mul(r, r), polynomial(r, getSeries(2, 1, 12, 1, true)), r),
          fromBits(arith::ShLIOp::create(b, toBits(shifted), integer(52)))};
}

Value DoubleFunctions::exp() {
  // Masked scores are common, and need no call.
  Value isZero = compare(Predicate::OLT, x, -746);
  Value kept = select(isZero, real(0), x);
  auto [p, scale] = reduceExp(kept, real(0));
  return finish(select(isZero, real(0), fma(p, scale, scale)),
                isOutsideExp(kept));
}

Value DoubleFunctions::tanh() {
  Value a = abs(x);
  a = select(compare(Predicate::OGT, a, 20), real(20), a);
  auto [p, scale] = reduceExp(add(a, a), real(0));
  Value expm1 = fma(p, scale, sub(scale, real(1)));
  return math::CopySignOp::create(b, div(expm1, add(expm1, real(2))), x);
}

/// With s = (m - 1) / (m + 1), log m is 2 atanh s.
std::pair<Value, Value> DoubleFunctions::getLogarithm() {
  auto [e, m] = split(x);
  Value f = sub(m, real(1)), inverse = div(real(2), add(m, real(1)));
  // Twice s, and what that has rounded away.
  Value t = mul(f, inverse);
  Value error = mul(fma(mul(t, real(-0.5)), f, sub(f, t)), inverse);
  Value square = mul(mul(t, t), real(0.25));
  Value tail =
      fma(mul(t, square), polynomial(square, getSeries(3, 2, 11, 1, false)),
          fma(error, square, error));

  Value whole = mul(e, real(ln2[0])), high = add(whole, t);
  Value low = add(add(sub(whole, high), t),
                  fma(e, real(ln2[1]), fma(e, real(ln2[0]), negate(whole))));
  return {high, add(low, tail)};
}

Value DoubleFunctions::log() {
  auto [high, low] = getLogarithm();
  return finish(add(high, low), isOutsideLog());
}

Value DoubleFunctions::power() {
  Value y = operand(1);
  auto [rough, rest] = getLogarithm();
  Value high = add(rough, rest), low = add(sub(rough, high), rest);
  Value t = mul(y, high);
  auto [p, scale] = reduceExp(t, fma(y, low, fma(y, high, negate(t))));
  // The logarithm's error grows with the exponent.
  return finish(fma(p, scale, scale),
                either(either(isOutsideLog(), isOutsideExp(t)),
                       compare(Predicate::UGT, abs(y), 64)));
}

Value DoubleFunctions::sine(bool isCosine) {
  double phase = isCosine ? 0.5 : 0;
  Value shifted = add(fma(x, real(1 / pi[0]), real(phase)), real(shifter));
  Value n = sub(sub(shifted, real(shifter)), real(phase)), r = x;
  for (double part : pi)
    r = fma(n, real(-part), r);
  Value square = mul(r, r);
  Value y = fma(negate(mul(r, square)),
                polynomial(square, getSeries(3, 2, 10, -1, true)), r);
  y = select(compare(Predicate::OGT, abs(y), 1),
             math::CopySignOp::create(b, real(1), y), y);
  Value sign = arith::ShLIOp::create(b, toBits(shifted), integer(63));
  y = fromBits(arith::XOrIOp::create(b, toBits(y), sign));
  y = select(compare(Predicate::OLT, abs(x), 0x1p-27), isCosine ? real(1) : x,
             y);
  return finish(y, compare(Predicate::OGT, abs(x), 0x1p26));
}

/// The angle from the nearest of 0, 45 and 90 degrees.
Value DoubleFunctions::arcTangent() {
  using llvm::numbers::sqrt2;
  Value a = abs(x), isFlat = compare(Predicate::ULT, a, sqrt2 - 1),
        isSteep = compare(Predicate::OGT, a, sqrt2 + 1);
  auto pick = [&](Value flat, Value middle, Value steep) {
    return select(isFlat, flat, select(isSteep, steep, middle));
  };
  Value t = div(pick(a, sub(a, real(1)), real(-1)),
                pick(real(1), add(a, real(1)), a));
  Value turn = pick(real(0), real(0.25), real(0.5)), square = mul(t, t);
  Value tail = fma(negate(mul(t, square)),
                   polynomial(square, getSeries(3, 2, 19, -1, false)),
                   mul(turn, real(pi[1])));
  return math::CopySignOp::create(b, fma(turn, real(pi[0]), add(t, tail)), x);
}

Value onnxcc::to_llvm::approximateOfDoubles(Operation *op) {
  auto type = op->getNumResults() == 1
                  ? dyn_cast<VectorType>(op->getResult(0).getType())
                  : VectorType();
  if (!type || type.getRank() != 1 || !type.getElementType().isF64())
    return {};
  using Functions = DoubleFunctions;
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::AtanOp) { return Functions(op).arcTangent(); })
      .Case([&](math::CosOp) { return Functions(op).sine(true); })
      .Case([&](math::ExpOp) { return Functions(op).exp(); })
      .Case([&](math::LogOp) { return Functions(op).log(); })
      .Case([&](math::PowFOp) { return Functions(op).power(); })
      .Case([&](math::SinOp) { return Functions(op).sine(false); })
      .Case([&](math::TanhOp) { return Functions(op).tanh(); })
      .Default(Value());
}
