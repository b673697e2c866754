//===- Elementwise.cpp - Operators that work on one element at a time -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversions.h"
#include "Families.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "onnxcc/Dialect/ONNX/Ops/Elementwise.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

using Formula = std::function<Scalar(Operation *, Scalars)>;

/// Broadcasts the operands. One that is a known number goes into the body.
static void lowerWith(Operation *op, Lowering &l, const Formula &formula) {
  auto isNumber = [&](Value operand) {
    Facts facts = l.getFacts(operand);
    return facts.contents && facts.contents->size() == 1;
  };
  Shape shape = l.getResultShape();
  Type type = l.getResultType();
  SmallVector<Access> inputs;
  for (Value operand : op->getOperands())
    if (!isNumber(operand))
      inputs.push_back(l.broadcast(l.get(operand), shape));
  l.setResult(l.map(shape, inputs, [&](Scalars elements) {
    SmallVector<Scalar> x;
    for (Value operand : op->getOperands())
      x.push_back(isNumber(operand) ? l.getScalar(operand)
                                    : elements.consume_front());
    return formula(op, x).to(type);
  }));
}

/// An operator whose formula gets its operands as they are.
static Lowerings::Function exact(Formula formula) {
  return [formula = std::move(formula)](Operation *op, Lowering &l) {
    lowerWith(op, l, formula);
  };
}

/// Likewise, with narrow floats widened.
static Lowerings::Function widened(Formula formula) {
  return exact([formula = std::move(formula)](Operation *op, Scalars x) {
    return formula(op, llvm::map_to_vector(x, std::mem_fn(&Scalar::widen)));
  });
}

static Lowerings::Function unary(Scalar (*formula)(Scalar)) {
  return widened([formula](Operation *, Scalars x) { return formula(x[0]); });
}

/// Folds the operands from the left.
static Lowerings::Function binary(Scalar (*formula)(Scalar, Scalar)) {
  return widened([formula](Operation *, Scalars x) {
    return std::accumulate(x.begin() + 1, x.end(), x[0], formula);
  });
}

template <typename MathOp> static Scalar call(Scalar x) {
  return x.apply<MathOp>();
}

/// Adds an operator that has one operand, and attributes.
template <typename Op>
static void addActivation(Lowerings &table, Scalar (*formula)(Op, Scalar)) {
  table.add<Op>(widened(
      [formula](Operation *op, Scalars x) { return formula(Op(op), x[0]); }));
}

/// Applies a formula for floats to integers as well.
static Scalar toFloat(Scalar x) {
  return x.isFloat() ? x : x.to(x.getBuilder().getF64Type());
}

static Scalar expMinusOne(Scalar x) { return call<math::ExpM1Op>(x); }

/// The standard's 1 + erf and 1 + tanh would cancel below zero.
static Scalar gelu(GeluOp op, Scalar x) {
  if (op.getApproximate() == "none")
    return 0.5 * x * call<math::ErfcOp>(x * -std::sqrt(0.5));
  double scale = std::sqrt(8 / llvm::numbers::pi);
  return x * sigmoid(x * (x * x * (0.044715 * scale) + scale));
}

static Scalar isInfinite(IsInfOp op, Scalar x) {
  return ((x == HUGE_VAL) & (op.getDetectPositive() != 0)) |
         ((x == -HUGE_VAL) & (op.getDetectNegative() != 0));
}

static Scalar shrink(ShrinkOp op, Scalar x) {
  x = toFloat(x);
  return select(x < -op.getLambd(), x + op.getBias(),
                select(x > op.getLambd(), x - op.getBias(), 0));
}

static void lowerClip(ClipOp op, Lowering &l) {
  Tensor x = l.get(op.getInput());
  l.setResult(l.map(x.shape, {x}, [&](Scalars element) {
    Scalar result = element[0].widen();
    if (isPresent(op.getMin()))
      result = max(result, l.getScalar(op.getMin()));
    if (isPresent(op.getMax()))
      result = min(result, l.getScalar(op.getMax()));
    return result.to(x.type);
  }));
}

static void lowerCast(CastOp op, Lowering &l) {
  Tensor x = l.getStored(op.getInput());
  Type target = l.getResultType();
  Rounding rounding = {op.getSaturate() != 0, op.getRoundMode()};
  if (x.type != target && (isa<StringType>(x.type) || isa<StringType>(target)))
    x = convertText(l, x, target);
  if (x.type != target)
    x = l.map(x.shape, {x}, [&](Scalars element) {
      return convert(element[0], target, rounding);
    });
  l.setResult(x);
}

static void lowerBitCast(BitCastOp op, Lowering &l) {
  Tensor x = l.get(op.getInput());
  Type target = l.getResultType(), byte = l.b.getIntegerType(8, false);
  l.setResult(l.map(x.shape, {x}, [&](Scalars element) {
    // A bool counts as a byte.
    Scalar bits = x.type.isInteger(1) ? element[0].to(byte) : element[0];
    return target.isInteger(1) ? bits.bitcast(byte).to(target)
                               : bits.bitcast(target);
  }));
}

/// The real part is in the lower bits.
static void populateComplex(Lowerings &table) {
  table.add<ComplexOp>(exact([](Operation *, Scalars x) {
    ImplicitLocOpBuilder &b = x[0].getBuilder();
    unsigned width = x[0].getType().getIntOrFloatBitWidth();
    Type pair = b.getIntegerType(2 * width);
    auto widen = [&](Scalar part) -> Value {
      return arith::ExtUIOp::create(
          b, pair, part.bitcast(b.getIntegerType(width)).getValue());
    };
    Value high = arith::ShLIOp::create(
        b, widen(x[1]),
        arith::ConstantOp::create(b, b.getIntegerAttr(pair, width)));
    return Scalar(b, arith::OrIOp::create(b, high, widen(x[0])),
                  ComplexType::get(x[0].getType()));
  }));
  table.add<PartOp>(exact([](Operation *op, Scalars x) {
    ImplicitLocOpBuilder &b = x[0].getBuilder();
    Type part = cast<ComplexType>(x[0].getType()).getElementType();
    Type half = b.getIntegerType(part.getIntOrFloatBitWidth());
    Value bits = x[0].getValue();
    if (PartOp(op).getImaginary())
      bits = arith::ShRUIOp::create(
          b, bits,
          arith::ConstantOp::create(
              b,
              b.getIntegerAttr(bits.getType(), part.getIntOrFloatBitWidth())));
    return Scalar(b, arith::TruncIOp::create(b, half, bits), half)
        .bitcast(part);
  }));
}

static void populateArithmetic(Lowerings &table) {
  table.add<AddOp, SumOp>(binary(operator+));
  table.add<SubOp>(binary(operator-));
  table.add<MulOp>(binary(operator*));
  table.add<DivOp>(binary(operator/));
  table.add<MinOp>(binary(min));
  table.add<MaxOp>(binary(max));
  table.add<PowOp>(binary(pow));
  table.add<NegOp>(unary(operator-));
  table.add<AbsOp>(unary(abs));
  table.add<ReciprocalOp>(unary([](Scalar x) { return 1 / x; }));
  table.add<SignOp>(unary(
      [](Scalar x) { return select(x > 0, 1, select(x < 0, -1, abs(x))); }));
  table.add<MeanOp>(widened([](Operation *, Scalars x) {
    return std::accumulate(x.begin() + 1, x.end(), x[0]) /
           static_cast<int64_t>(x.size());
  }));
  table.add<ModOp>(widened([](Operation *op, Scalars x) {
    return ModOp(op).getFmod() ? x[0] % x[1] : floorMod(x[0], x[1]);
  }));
}

static void populateLogic(Lowerings &table) {
  table.add<AndOp, BitwiseAndOp>(binary(operator&));
  table.add<OrOp, BitwiseOrOp>(binary(operator|));
  table.add<XorOp, BitwiseXorOp>(binary(operator^));
  table.add<NotOp, BitwiseNotOp>(unary(operator~));
  table.add<EqualOp>(binary(operator==));
  table.add<LessOp>(binary(operator<));
  table.add<LessOrEqualOp>(binary(operator<=));
  table.add<GreaterOp>(binary(operator>));
  table.add<GreaterOrEqualOp>(binary(operator>=));
  table.add<IsNaNOp>(unary(isNaN));
  addActivation(table, isInfinite);
  table.add<BitShiftOp>(exact([](Operation *op, Scalars x) {
    if (BitShiftOp(op).getDirection() == "LEFT")
      return x[0] << x[1];
    return x[0].isUnsigned() ? x[0] >> x[1]
                             : select(x[0] < 0, ~(~x[0] >> x[1]), x[0] >> x[1]);
  }));
  table.add<WhereOp>(
      exact([](Operation *, Scalars x) { return select(x[0], x[1], x[2]); }));
}

static void populateFunctions(Lowerings &table) {
  table.add<AcosOp>(unary(call<math::AcosOp>));
  table.add<AcoshOp>(unary(call<math::AcoshOp>));
  table.add<AsinOp>(unary(call<math::AsinOp>));
  table.add<AsinhOp>(unary(call<math::AsinhOp>));
  table.add<AtanOp>(unary(call<math::AtanOp>));
  table.add<AtanhOp>(unary(call<math::AtanhOp>));
  table.add<CosOp>(unary(call<math::CosOp>));
  table.add<CoshOp>(unary(call<math::CoshOp>));
  table.add<SinOp>(unary(call<math::SinOp>));
  table.add<SinhOp>(unary(call<math::SinhOp>));
  table.add<TanOp>(unary(call<math::TanOp>));
  table.add<TanhOp>(unary(tanh));
  table.add<ExpOp>(unary(exp));
  table.add<LogOp>(unary(log));
  table.add<Expm1Op>(unary(expMinusOne));
  table.add<Log1pOp>(unary(call<math::Log1pOp>));
  table.add<SqrtOp>(unary(sqrt));
  table.add<CeilOp>(unary(ceil));
  table.add<FloorOp>(unary(floor));
  table.add<RoundOp>(unary(roundEven));
  table.add<ErfOp>(
      unary([](Scalar x) { return call<math::ErfOp>(toFloat(x)); }));
}

static void populateActivations(Lowerings &table) {
  table.add<ReluOp>(unary([](Scalar x) { return max(x, 0); }));
  table.add<SigmoidOp>(unary(sigmoid));
  table.add<SoftplusOp>(unary(softplus));
  table.add<SoftsignOp>(unary([](Scalar x) { return x / (1 + abs(x)); }));
  table.add<MishOp>(unary([](Scalar x) { return x * tanh(softplus(x)); }));
  table.add<HardSwishOp>(
      unary([](Scalar x) { return x * clamp(x * (1.0 / 6) + 0.5, 0, 1); }));
  table.add<PReluOp>(binary(
      [](Scalar x, Scalar slope) { return select(x < 0, x * slope, x); }));
  addActivation(table, gelu);
  addActivation(table, shrink);
  addActivation<CeluOp>(table, [](CeluOp op, Scalar x) {
    return max(x, 0) + min(op.getAlpha() * expMinusOne(x / op.getAlpha()), 0);
  });
  addActivation<EluOp>(table, [](EluOp op, Scalar x) {
    return select(x < 0, op.getAlpha() * expMinusOne(x), x);
  });
  addActivation<SeluOp>(table, [](SeluOp op, Scalar x) {
    return op.getGamma() * select(x > 0, x, op.getAlpha() * expMinusOne(x));
  });
  addActivation<HardSigmoidOp>(table, [](HardSigmoidOp op, Scalar x) {
    return clamp(x * op.getAlpha() + op.getBeta(), 0, 1);
  });
  addActivation<LeakyReluOp>(table, [](LeakyReluOp op, Scalar x) {
    return select(x < 0, x * op.getAlpha(), x);
  });
  addActivation<SwishOp>(table, [](SwishOp op, Scalar x) {
    return x * sigmoid(x * op.getAlpha());
  });
  addActivation<ThresholdedReluOp>(table, [](ThresholdedReluOp op, Scalar x) {
    return select(x > op.getAlpha(), x, 0);
  });
}

void onnxcc::to_linalg::populateElementwiseLowerings(Lowerings &table) {
  populateArithmetic(table);
  populateComplex(table);
  populateLogic(table);
  populateFunctions(table);
  populateActivations(table);
  table.add(lowerBitCast);
  table.add(lowerCast);
  table.add(lowerClip);
  table.add<NarrowOp>([](Operation *op, Lowering &l) {
    l.setResult(l.get(op->getOperand(0)));
  });
}
