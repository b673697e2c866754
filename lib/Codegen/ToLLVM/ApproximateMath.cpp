//===- ApproximateMath.cpp - Short vector forms of float functions --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The coefficients are minimax fits for relative error. The compiled functions
// are held to the bounds given here by `test/Codegen/ToLLVM/accuracy.py`.
//
//===----------------------------------------------------------------------===//

#include "DoubleBuilder.h"
#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Codegen/ToLLVM/Passes.h"
#include "onnxcc/Dialect/Module/Stage.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace onnxcc::to_llvm {
#define GEN_PASS_DEF_APPROXIMATEMATH
#include "onnxcc/Codegen/ToLLVM/Passes.h.inc"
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
  MathBuilder(Operation *op, const TargetInfo &target)
      : b(op->getLoc(), op), target(target),
        floats(withElement(op->getResult(0).getType(), b.getF32Type())),
        integers(withElement(floats, b.getI32Type())) {}

  Value exp(Value x);
  Value flushingExp(Value x);
  Value expm1(Value x);
  Value log(Value x);
  Value erf(Value x);
  Value erfc(Value x);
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
  Value abs(Value x) { return math::AbsFOp::create(b, x); }
  Value add(Value x, Value y) { return arith::AddFOp::create(b, x, y); }
  Value div(Value x, Value y) { return arith::DivFOp::create(b, x, y); }
  Value mul(Value x, Value y) { return arith::MulFOp::create(b, x, y); }
  Value sub(Value x, Value y) { return arith::SubFOp::create(b, x, y); }
  Value fma(Value x, Value y, Value z) {
    if (target.hasFMA)
      return math::FmaOp::create(b, x, y, z);
    return add(mul(x, y), z);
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
  std::pair<Value, Value> reduce(Value x, int multiple, int bias);
  Value unclampedExp(Value x);
  Value scaledExp(Value x);
  Value saturate(Value x, float limit, ArrayRef<float> p);

  ImplicitLocOpBuilder b;
  const TargetInfo &target;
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

/// Splits `x` into n * multiple * ln 2 + r, and returns r and 2^(n + bias). The
/// power's exponent must be from -127, whose bits spell zero, to 127.
std::pair<Value, Value> MathBuilder::reduce(Value x, int multiple, int bias) {
  auto step = static_cast<float>(multiple);
  // The sum is rounded to an integer, whose low bits are the biased exponent.
  Value shifter = real(0x1.8p23f + static_cast<float>(127 + bias));
  Value shifted = fma(x, real(1.44269504f / step), shifter);
  Value n = sub(shifted, shifter);
  Value r = fma(n, real(-ln2Low * step), fma(n, real(-ln2High * step), x));
  Value bits = arith::BitcastOp::create(b, integers, shifted);
  bits = arith::ShLIOp::create(b, bits, integer(23));
  return {r, arith::BitcastOp::create(b, floats, bits)};
}

/// As `unclampedExp`, with an instruction that applies any power of two.
Value MathBuilder::scaledExp(Value x) {
  Value shifter = real(0x1.8p23f);
  Value n = sub(fma(x, real(1.44269504f), shifter), shifter);
  Value r = fma(n, real(-ln2Low), fma(n, real(-ln2High), x));
  Value y = polynomial(r, {1.0f, 1.0f, 0.49999994f, 0.166665211f, 0.041668389f,
                           0.00836871099f, 0.00138146104f});
  constexpr int allLanes = -1, usualRounding = 4;
  Value lanes = constant(b.getI16Type(), b.getI16IntegerAttr(allLanes));
  Value mode = constant(b.getI32Type(), b.getI32IntegerAttr(usualRounding));
  return LLVM::CallIntrinsicOp::create(b, floats,
                                       b.getStringAttr(TargetInfo::scaling),
                                       ValueRange{y, n, y, lanes, mode})
      .getResult(0);
}

/// For `x` from -176 to 89. The power of two is applied in halves, so that only
/// the last step makes a subnormal number or overflows. At the lower end a half
/// is zero, so a masked score takes no slow step.
Value MathBuilder::unclampedExp(Value x) {
  if (target.hasScaling() &&
      floats == VectorType::get(target.getLanes(), b.getF32Type()))
    return scaledExp(x);
  auto [r, half] = reduce(x, 2, 0);
  Value y = polynomial(r, {1.0f, 1.0f, 0.500000358f, 0.16666618f, 0.041661229f,
                           0.00833593123f, 0.00141047651f, 0.000196305409f});
  return mul(mul(y, half), half);
}

/// Within 2 ulp, in 16 instructions, or 13 with AVX-512.
Value MathBuilder::exp(Value x) { return unclampedExp(clamp(x, -176, 89)); }

/// Within 3 ulp, in 13 instructions. Results below 1.7e-38 are zero, so that no
/// step ever makes a subnormal number.
Value MathBuilder::flushingExp(Value x) {
  // The polynomial is 2 exp(r), so the product overflows just when it should.
  auto [r, scale] = reduce(clamp(x, -87.5f, 89), 1, -1);
  return mul(polynomial(r, {2.0f, 1.9999994f, 0.999982954f, 0.333352744f,
                            0.0837961956f, 0.0165805668f}),
             scale);
}

/// Within 2 ulp.
Value MathBuilder::expm1(Value x) {
  auto [r, scale] = reduce(clamp(x, -20, 89), 1, -1);
  Value tail = polynomial(r, {0.49999997f, 0.166665465f, 0.041667439f,
                              0.00836625602f, 0.00138702372f});
  Value half = fma(fma(mul(r, r), tail, r), scale, sub(scale, real(0.5f)));
  // Halving loses the sign of a zero, and a subnormal number's last bit.
  return select(compare(Predicate::OLT, abs(x), real(0x1p-25f)), x,
                add(half, half));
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

/// An odd function that tends to 1, as w / (1 + w), which cancels neither near
/// 0 nor near 1, and never passes 1. The odds w grow fast, so the polynomial
/// gives an eighth root: 1 + 2w = (1 + 2x p(x) / 8)^8. At `limit` they are so
/// large that the result is exactly 1.
Value MathBuilder::saturate(Value x, float limit, ArrayRef<float> p) {
  Value magnitude = extreme(Predicate::OLT, real(limit), abs(x));
  Value w = mul(magnitude, polynomial(magnitude, p));
  for (float root : {8.0f, 4.0f, 2.0f})
    w = fma(mul(w, real(1 / root)), w, w);
  return math::CopySignOp::create(b, div(w, add(w, real(1))), x);
}

/// Within 5 ulp.
Value MathBuilder::erf(Value x) {
  return saturate(x, 4,
                  {1.12837911f, 0.159159645f, 0.117662512f, 0.0304957367f,
                   0.00267322361f, 0.00354130194f, -0.00172568031f,
                   0.00049222185f, -2.48493652e-5f});
}

/// Within 5 ulp, and x^2 more for the rounding of the square.
Value MathBuilder::erfc(Value x) {
  // At the upper end the square is just within the exponential's range.
  Value a = abs(clamp(x, -4, 13.265f));
  Value p = polynomial(
      a, {1.0f, 1.19649233f, 0.687800192f, 0.208383057f, 0.0284403794f});
  Value q = polynomial(a, {1.0f, 2.3248716f, 2.31113458f, 1.2436185f,
                           0.369396488f, 0.050407845f});
  Value square = mul(a, a);
  Value y = mul(div(p, q), unclampedExp(arith::NegFOp::create(b, square)));
  return select(compare(Predicate::OLT, x, real(0)), sub(real(2), y), y);
}

/// Within 5 ulp.
Value MathBuilder::tanh(Value x) {
  return saturate(x, 9.25f,
                  {1.0f, 0.125000283f, 0.0104150325f, 0.00065388385f,
                   3.05697831e-5f, 1.92180482e-6f});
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
  // With `x` for the NaN, LLVM would merge the two choices into a slower one.
  auto element = cast<FloatType>(getElementTypeOrSelf(x));
  Value nan = constant(
      x.getType(),
      FloatAttr::get(element, APFloat::getQNaN(element.getFloatSemantics())));
  return select(compare(Predicate::UNO, x, x), nan, result);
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

using Function = Value (MathBuilder::*)(Value);

static Function getFunction(Operation *op) {
  if (auto exp = dyn_cast<math::ExpOp>(op))
    return bitEnumContainsAll(exp.getFastmath(), arith::FastMathFlags::afn)
               ? &MathBuilder::flushingExp
               : &MathBuilder::exp;
  return isa<math::ExpM1Op>(op)  ? &MathBuilder::expm1
         : isa<math::LogOp>(op)  ? &MathBuilder::log
         : isa<math::ErfOp>(op)  ? &MathBuilder::erf
         : isa<math::ErfcOp>(op) ? &MathBuilder::erfc
         : isa<math::TanhOp>(op) ? &MathBuilder::tanh
                                 : nullptr;
}

/// The replacement for `op`, or null.
static Value approximate(Operation *op, const TargetInfo &target) {
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return MathBuilder(op, target)
        .extreme(isa<arith::MaximumFOp>(op) ? Predicate::OGT : Predicate::OLT,
                 op->getOperand(0), op->getOperand(1));

  if (auto reduction = dyn_cast<vector::ReductionOp>(op)) {
    bool isMaximum = reduction.getKind() == vector::CombiningKind::MAXIMUMF;
    if (!isMaximum && reduction.getKind() != vector::CombiningKind::MINIMUMF)
      return {};
    return MathBuilder(op, target)
        .extremeLane(isMaximum ? Predicate::OGT : Predicate::OLT, reduction);
  }

  if (Value result = to_llvm::approximateInDoubles(op, target.hasFMA))
    return result;
  if (Value result =
          target.hasExactFMA() ? to_llvm::approximateOfDoubles(op) : Value())
    return result;
  Function function = getFunction(op);
  if (!function ||
      getElementTypeOrSelf(op->getResult(0)).getIntOrFloatBitWidth() > 32)
    return {};
  return MathBuilder(op, target).inF32(function, op->getOperand(0));
}

namespace {
struct ApproximateMath : to_llvm::impl::ApproximateMathBase<ApproximateMath> {
  void runOnOperation() override {
    if (failed(expectStage(getOperation(), Stage::Affine, Stage::Calls)))
      return signalPassFailure();
    TargetInfo target = TargetInfo::settle(getOperation());
    getOperation().walk([&](Operation *op) {
      if (Value replacement = approximate(op, target)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    });
  }
};
} // namespace
