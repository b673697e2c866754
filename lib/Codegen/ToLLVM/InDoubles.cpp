//===- InDoubles.cpp - Float functions by way of doubles ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The spare bits make up for reductions and series that would lose too much in
// floats, and so a function takes a few dozen instructions and no table.
//
//===----------------------------------------------------------------------===//

#include "DoubleBuilder.h"

using namespace mlir;

namespace {
struct FloatFunctions : onnxcc::to_llvm::DoubleBuilder {
  using DoubleBuilder::DoubleBuilder;

  Value sine(bool isCosine);
  Value arcTangent();
  Value power();
};
} // namespace

Value FloatFunctions::sine(bool isCosine) {
  // Pi in three parts. The first two have 24 bits, so their multiples are
  // exact.
  constexpr double parts[] = {0x1.921fb6p1, -0x1.777a5cp-24,
                              -0x1.ee59d9cceba4p-49};
  double phase = isCosine ? 0.5 : 0;
  Value x = operand(0);
  Value shifted =
      add(fma(x, real(llvm::numbers::inv_pi), real(phase)), real(shifter));
  Value n = add(add(shifted, real(-shifter)), real(-phase)), r = x;
  for (double part : parts)
    r = fma(n, real(-part), r);
  Value y = mul(r, polynomial(mul(r, r), {1, -1.0 / 6, 1.0 / 120, -1.0 / 5040,
                                          1.0 / 362880, -1.0 / 39916800,
                                          1.0 / 6227020800}));
  Value sign = arith::ShLIOp::create(b, toBits(shifted), integer(63));
  y = fromBits(arith::XOrIOp::create(b, toBits(y), sign));
  // The parts of both signs lose that of a zero.
  if (!isCosine)
    y = select(compare(Predicate::OEQ, x, 0), x, y);
  return finish(y, compare(Predicate::OGT, abs(x), 0x1p26));
}

/// The polynomial is a Chebyshev fit from 0 to 1.
Value FloatFunctions::arcTangent() {
  Value x = operand(0), a = abs(x), isSteep = compare(Predicate::OGT, a, 1);
  Value t = select(isSteep, div(real(-1), a), a);
  Value p = polynomial(mul(t, t),
                       {1, -0.333332823773, 0.199982306894, -0.142615737151,
                        0.109401989912, -0.0837206396654, 0.0574635579575,
                        -0.0307175089502, 0.0106807194574, -0.00174370114493});
  Value y = fma(t, p, select(isSteep, real(llvm::numbers::pi / 2), real(0)));
  return finish(math::CopySignOp::create(b, y, x));
}

Value FloatFunctions::power() {
  using llvm::numbers::ln2;
  Value x = operand(0), y = operand(1);
  auto [e, m] = split(x);
  Value s = div(add(m, real(-1)), add(m, real(1)));
  Value logarithm = fma(s,
                        polynomial(mul(s, s), {2, 2.0 / 3, 2.0 / 5, 2.0 / 7,
                                               2.0 / 9, 2.0 / 11, 2.0 / 13}),
                        mul(e, real(ln2)));

  constexpr double limit = 200;
  Value t = mul(y, logarithm);
  t = select(compare(Predicate::OGT, t, limit), real(limit), t);
  t = select(compare(Predicate::OLT, t, -limit), real(-limit), t);
  Value shifted = fma(t, real(1 / ln2), real(shifter + 1023));
  Value r = fma(add(shifted, real(-shifter - 1023)), real(-ln2), t);
  Value result =
      mul(polynomial(r, {1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720,
                         1.0 / 5040, 1.0 / 40320, 1.0 / 362880}),
          fromBits(arith::ShLIOp::create(b, toBits(shifted), integer(52))));
  // Zeros are common, and their positive powers need no call.
  Value isZero = arith::AndIOp::create(
      b,
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, toBits(x), integer(0)),
      compare(Predicate::OGT, y, 0));
  Value isRare = either(compare(Predicate::ULE, select(isZero, real(1), x), 0),
                        compare(Predicate::UGE, add(x, abs(y)), HUGE_VAL));
  return finish(select(isZero, x, result), isRare);
}

Value onnxcc::to_llvm::approximateInDoubles(Operation *op, bool hasFMA) {
  if (!isa<math::AtanOp, math::CosOp, math::PowFOp, math::SinOp>(op))
    return {};
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type || type.getRank() != 1 || !type.getElementType().isF32())
    return {};
  FloatFunctions builder(op, hasFMA);
  return isa<math::AtanOp>(op)   ? builder.arcTangent()
         : isa<math::PowFOp>(op) ? builder.power()
                                 : builder.sine(isa<math::CosOp>(op));
}
