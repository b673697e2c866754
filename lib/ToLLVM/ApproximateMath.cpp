//===- ApproximateMath.cpp - Short vector forms of float functions --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The coefficients are minimax fits for relative error. The compiled functions
// are held to the bounds given here by `test/Target/accuracy.py`.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Support/TargetInfo.h"
#include "onnxcc/ToLLVM/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace onnxcc::to_llvm {
#define GEN_PASS_DEF_APPROXIMATEMATH
#include "onnxcc/ToLLVM/Passes.h.inc"
} // namespace onnxcc::to_llvm

using namespace mlir;
using namespace onnxcc;
using Predicate = arith::CmpFPredicate;

/// `type`, a scalar or a vector, with another element type.
static Type withElement(Type type, Type element) {
  if (auto vector = dyn_cast<VectorType>(type))
    return vector.clone(element);
  return element;
}

static bool isNeverNaN(Value value) {
  if (auto broadcast = value.getDefiningOp<vector::BroadcastOp>())
    value = broadcast.getSource();
  APFloat constant(0.0);
  return matchPattern(value, m_ConstantFloat(&constant)) && !constant.isNaN();
}

namespace {
/// Builds arithmetic in front of an op, on `f32` values of its shape.
class MathBuilder {
public:
  MathBuilder(Operation *op, bool hasFMA)
      : b(op->getLoc(), op), hasFMA(hasFMA),
        floats(withElement(op->getResult(0).getType(), b.getF32Type())),
        integers(withElement(floats, b.getI32Type())) {}

  Value exp(Value x);
  Value log(Value x);
  Value erf(Value x);
  Value tanh(Value x);
  /// Applies one of the above to a float that may be narrower than `f32`.
  Value inF32(Value (MathBuilder::*function)(Value), Value x);

  /// The maximum for `OGT` and the minimum for `OLT`, of any float type.
  Value extreme(Predicate wins, Value x, Value y);
  Value extremeLane(Predicate wins, vector::ReductionOp op);

private:
  Value constant(Type type, TypedAttr value) {
    if (auto vector = dyn_cast<VectorType>(type))
      value = DenseElementsAttr::get(vector, value);
    return arith::ConstantOp::create(b, value);
  }
  Value real(float value) { return constant(floats, b.getF32FloatAttr(value)); }
  Value integer(int32_t value) {
    return constant(integers, b.getI32IntegerAttr(value));
  }
  Value mul(Value x, Value y) { return arith::MulFOp::create(b, x, y); }
  Value sub(Value x, Value y) { return arith::SubFOp::create(b, x, y); }
  Value fma(Value x, Value y, Value z) {
    if (hasFMA)
      return math::FmaOp::create(b, x, y, z);
    return arith::AddFOp::create(b, mul(x, y), z);
  }
  Value compare(Predicate predicate, Value x, Value y) {
    return arith::CmpFOp::create(b, predicate, x, y);
  }
  Value select(Value condition, Value x, Value y) {
    return arith::SelectOp::create(b, condition, x, y);
  }
  Value clamp(Value x, float low, float high) {
    x = extreme(Predicate::OGT, real(low), x);
    return extreme(Predicate::OLT, real(high), x);
  }
  /// The coefficients start at the constant term.
  Value polynomial(Value x, ArrayRef<float> coefficients);
  Value saturatingRatio(Value x, float limit, ArrayRef<float> p,
                        ArrayRef<float> q);

  ImplicitLocOpBuilder b;
  bool hasFMA;
  Type floats, integers;
};
} // namespace

/// ln 2 in two parts. The first has 9 bits, so its multiples are exact.
static constexpr float ln2High = 0.693359375f, ln2Low = -2.12194440e-4f;

Value MathBuilder::polynomial(Value x, ArrayRef<float> coefficients) {
  Value sum = real(coefficients.back());
  for (float coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, real(coefficient));
  return sum;
}

/// Within 3 ulp, in 13 instructions. Results below 1.7e-38 are zero, so that no
/// step ever makes a denormal.
Value MathBuilder::exp(Value x) {
  // exp(x) = 2^(n-1) * 2 exp(r), where n = round(x / ln 2). Over this range
  // n - 1 runs from -127, whose bits spell zero, to 127, where the product
  // overflows just when it should.
  x = clamp(x, -87.5f, 89.0f);
  // The sum is rounded to an integer, whose low bits are the biased exponent.
  Value shifter = real(0x1.8p23f + 126);
  Value shifted = fma(x, real(1.44269504f), shifter);
  Value n = sub(shifted, shifter);
  Value r = fma(n, real(-ln2Low), fma(n, real(-ln2High), x));
  Value bits = arith::BitcastOp::create(b, integers, shifted);
  bits = arith::ShLIOp::create(b, bits, integer(23));
  Value scale = arith::BitcastOp::create(b, floats, bits);
  return mul(polynomial(r, {2.0f, 1.9999994f, 0.999982954f, 0.333352744f,
                            0.0837961956f, 0.0165805668f}),
             scale);
}

/// Within 2 ulp.
Value MathBuilder::log(Value x) {
  Value denormal = compare(Predicate::OLT, x, real(0x1p-126f));
  Value normal = select(denormal, mul(x, real(0x1p23f)), x);
  // normal = 2^e * (1 + f), where 1 + f lies between sqrt(1/2) and sqrt(2).
  Value sqrtHalf = integer(0x3f3504f3);
  Value bits = arith::BitcastOp::create(b, integers, normal);
  bits = arith::SubIOp::create(b, bits, sqrtHalf);
  Value e = arith::ShRSIOp::create(b, bits, integer(23));
  e = arith::SIToFPOp::create(b, floats, e);
  e = select(denormal, sub(e, real(23)), e);
  bits = arith::AndIOp::create(b, bits, integer(0x7fffff));
  bits = arith::AddIOp::create(b, bits, sqrtHalf);
  Value f = sub(arith::BitcastOp::create(b, floats, bits), real(1));

  Value tail = polynomial(f, {-0.499999911f, 0.333339512f, -0.250017554f,
                              0.199620724f, -0.165705085f, 0.149179742f,
                              -0.143075213f, 0.0873484239f});
  Value y = fma(mul(f, f), tail, f);
  y = fma(e, real(ln2High), fma(e, real(ln2Low), y));

  y = select(compare(Predicate::OLT, x, real(INFINITY)), y, x);
  y = select(compare(Predicate::OEQ, x, real(0)), real(-INFINITY), y);
  return select(compare(Predicate::OLT, x, real(0)), real(NAN), y);
}

/// x p(x^2) / q(x^2), for an odd function that tends to 1. The ratio has passed
/// 1 at `limit`, so the result is exactly 1 from there on and never more.
Value MathBuilder::saturatingRatio(Value x, float limit, ArrayRef<float> p,
                                   ArrayRef<float> q) {
  x = clamp(x, -limit, limit);
  Value square = mul(x, x);
  Value numerator = mul(x, polynomial(square, p));
  return clamp(arith::DivFOp::create(b, numerator, polynomial(square, q)), -1,
               1);
}

/// Within 8 ulp.
Value MathBuilder::erf(Value x) {
  return saturatingRatio(x, 4.25f,
                         {1.12837911f, 0.190405786f, 0.052748628f,
                          0.00376558746f, 0.000284882088f, 2.05009223e-6f},
                         {1.0f, 0.502075493f, 0.114108823f, 0.0149691561f,
                          0.00116252841f, 3.80917336e-5f});
}

/// Within 8 ulp.
Value MathBuilder::tanh(Value x) {
  return saturatingRatio(
      x, 10.0f,
      {1.0f, 0.133839756f, 0.00349899009f, 2.06611639e-5f, 1.34196885e-8f},
      {1.0f, 0.46717298f, 0.0258901846f, 0.000329102855f, 7.80467417e-7f});
}

Value MathBuilder::inF32(Value (MathBuilder::*function)(Value), Value x) {
  if (x.getType() == floats)
    return (this->*function)(x);
  Value wide = (this->*function)(arith::ExtFOp::create(b, floats, x));
  return arith::TruncFOp::create(b, x.getType(), wide);
}

Value MathBuilder::extreme(Predicate wins, Value x, Value y) {
  if (isNeverNaN(y))
    std::swap(x, y);
  // This is one x86 instruction, and gives `y` if either is NaN.
  Value result = select(compare(wins, x, y), x, y);
  if (isNeverNaN(x))
    return result;
  return select(compare(Predicate::UNO, x, x), x, result);
}

Value MathBuilder::extremeLane(Predicate wins, vector::ReductionOp op) {
  Value lanes = op.getVector();
  for (int64_t count = op.getSourceVectorType().getNumElements(); count > 1;) {
    // With an odd count the halves share a lane, which does no harm.
    int64_t half = (count + 1) / 2;
    auto slice = [&](int64_t first) -> Value {
      return vector::ShuffleOp::create(
          b, lanes, lanes, llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = slice(0);
    lanes = extreme(wins, low, slice(count - half));
    count = half;
  }
  Value result = vector::ExtractOp::create(b, lanes, 0);
  return op.getAcc() ? extreme(wins, result, op.getAcc()) : result;
}

/// The replacement for `op`, or null.
static Value approximate(Operation *op, bool hasFMA) {
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return MathBuilder(op, hasFMA)
        .extreme(isa<arith::MaximumFOp>(op) ? Predicate::OGT : Predicate::OLT,
                 op->getOperand(0), op->getOperand(1));

  if (auto reduction = dyn_cast<vector::ReductionOp>(op)) {
    bool isMaximum = reduction.getKind() == vector::CombiningKind::MAXIMUMF;
    if (!isMaximum && reduction.getKind() != vector::CombiningKind::MINIMUMF)
      return {};
    return MathBuilder(op, hasFMA)
        .extremeLane(isMaximum ? Predicate::OGT : Predicate::OLT, reduction);
  }

  auto function = isa<math::ExpOp>(op)    ? &MathBuilder::exp
                  : isa<math::LogOp>(op)  ? &MathBuilder::log
                  : isa<math::ErfOp>(op)  ? &MathBuilder::erf
                  : isa<math::TanhOp>(op) ? &MathBuilder::tanh
                                          : nullptr;
  if (!function ||
      getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth() > 32)
    return {};
  return MathBuilder(op, hasFMA).inF32(function, op->getOperand(0));
}

namespace {
struct ApproximateMath : to_llvm::impl::ApproximateMathBase<ApproximateMath> {
  void runOnOperation() override {
    bool hasFMA = TargetInfo::of(getOperation()).hasFMA;
    getOperation().walk([&](Operation *op) {
      if (Value replacement = approximate(op, hasFMA)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    });
  }
};
} // namespace
