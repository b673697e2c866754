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

#include "InDoubles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using Predicate = arith::CmpFPredicate;

namespace {
class DoubleBuilder {
public:
  DoubleBuilder(Operation *op, VectorType floats, bool hasFMA)
      : op(op), b(op->getLoc(), op), hasFMA(hasFMA), floats(floats),
        doubles(floats.clone(b.getF64Type())),
        integers(floats.clone(b.getI64Type())) {}

  Value sine(bool isCosine);
  Value arcTangent();
  Value power();

private:
  Value real(double value) {
    return arith::ConstantOp::create(b, DenseElementsAttr::get(doubles, value));
  }
  Value integer(int64_t value) {
    return arith::ConstantOp::create(b,
                                     DenseElementsAttr::get(integers, value));
  }
  Value operand(unsigned index) {
    return arith::ExtFOp::create(b, doubles, op->getOperand(index));
  }
  Value toBits(Value x) { return arith::BitcastOp::create(b, integers, x); }
  Value fromBits(Value x) { return arith::BitcastOp::create(b, doubles, x); }
  Value add(Value x, Value y) { return arith::AddFOp::create(b, x, y); }
  Value mul(Value x, Value y) { return arith::MulFOp::create(b, x, y); }
  Value fma(Value x, Value y, Value z) {
    return hasFMA ? math::FmaOp::create(b, x, y, z) : add(mul(x, y), z);
  }
  Value compare(Predicate predicate, Value x, double y) {
    return arith::CmpFOp::create(b, predicate, x, real(y));
  }
  Value select(Value condition, Value x, Value y) {
    return arith::SelectOp::create(b, condition, x, y);
  }

  /// The coefficients start at the constant term.
  Value polynomial(Value x, ArrayRef<double> coefficients);
  /// `result` as floats, unless a lane `isRare`. Then the op itself runs.
  Value finish(Value result, Value isRare);

  Operation *op;
  ImplicitLocOpBuilder b;
  bool hasFMA;
  VectorType floats, doubles, integers;
};
} // namespace

/// A sum with this is rounded to an integer, which its low bits hold.
static constexpr double shifter = 0x1.8p52;

Value DoubleBuilder::polynomial(Value x, ArrayRef<double> coefficients) {
  Value sum = real(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, real(coefficient));
  return sum;
}

Value DoubleBuilder::finish(Value result, Value isRare) {
  Value usual = arith::TruncFOp::create(b, floats, result);
  return scf::IfOp::create(
             b,
             vector::ReductionOp::create(b, vector::CombiningKind::OR, isRare),
             [&](OpBuilder &inside, Location loc) {
               // A lane's result must not depend on its neighbours.
               Value mixed = arith::SelectOp::create(
                   inside, loc, isRare, inside.clone(*op)->getResult(0), usual);
               scf::YieldOp::create(inside, loc, mixed);
             },
             [&](OpBuilder &inside, Location loc) {
               scf::YieldOp::create(inside, loc, usual);
             })
      .getResult(0);
}

Value DoubleBuilder::sine(bool isCosine) {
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
  return finish(y, compare(Predicate::OGT, math::AbsFOp::create(b, x), 0x1p26));
}

/// The polynomial is a Chebyshev fit from 0 to 1.
Value DoubleBuilder::arcTangent() {
  Value x = operand(0), a = math::AbsFOp::create(b, x),
        isSteep = compare(Predicate::OGT, a, 1);
  Value t = select(isSteep, arith::DivFOp::create(b, real(-1), a), a);
  Value p = polynomial(mul(t, t),
                       {1, -0.333332823773, 0.199982306894, -0.142615737151,
                        0.109401989912, -0.0837206396654, 0.0574635579575,
                        -0.0307175089502, 0.0106807194574, -0.00174370114493});
  Value y = fma(t, p, select(isSteep, real(llvm::numbers::pi / 2), real(0)));
  return arith::TruncFOp::create(b, floats, math::CopySignOp::create(b, y, x));
}

Value DoubleBuilder::power() {
  using llvm::numbers::ln2;
  Value x = operand(0), y = operand(1);
  // x = 2^e * m, where m lies between sqrt(1/2) and sqrt(2). The biased
  // exponent becomes the low bits of a large double.
  int64_t lowest = llvm::bit_cast<int64_t>(llvm::numbers::inv_sqrt2),
          one = llvm::bit_cast<int64_t>(1.0);
  Value bits = arith::AddIOp::create(b, toBits(x), integer(one - lowest));
  Value e = arith::OrIOp::create(
      b, arith::ShRUIOp::create(b, bits, integer(52)), toBits(real(0x1p52)));
  e = add(fromBits(e), real(-0x1p52 - 1023));
  bits = arith::AndIOp::create(b, bits, integer((int64_t{1} << 52) - 1));
  Value m = fromBits(arith::AddIOp::create(b, bits, integer(lowest)));
  Value s = arith::DivFOp::create(b, add(m, real(-1)), add(m, real(1)));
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
  Value isRare = arith::OrIOp::create(
      b, compare(Predicate::ULE, select(isZero, real(1), x), 0),
      compare(Predicate::UGE, add(x, math::AbsFOp::create(b, y)), HUGE_VAL));
  return finish(select(isZero, x, result), isRare);
}

Value onnxcc::to_llvm::approximateInDoubles(Operation *op, bool hasFMA) {
  if (!isa<math::AtanOp, math::CosOp, math::PowFOp, math::SinOp>(op))
    return {};
  auto type = dyn_cast<VectorType>(op->getResult(0).getType());
  if (!type || type.getRank() != 1 || !type.getElementType().isF32())
    return {};
  DoubleBuilder builder(op, type, hasFMA);
  return isa<math::AtanOp>(op)   ? builder.arcTangent()
         : isa<math::PowFOp>(op) ? builder.power()
                                 : builder.sine(isa<math::CosOp>(op));
}
