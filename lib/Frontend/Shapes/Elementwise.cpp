//===- Elementwise.cpp - Shapes of elementwise operators ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The contents of small tensors are computed for the operators from which
// exporters build shapes. All else is left to `--fold-constants`.
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/Elementwise.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static bool isShapeInteger(Type type) {
  return type.isSignlessInteger(64) || type.isSignlessInteger(32) ||
         type.isSignlessInteger(1);
}

/// Division that rounds toward zero.
static Dim truncDiv(Dim a, Dim b) {
  if (b.isConstant() && b.getConstant() < 0)
    return -truncDiv(a, -b);
  if (!(b > 0).isTrue())
    return Dim::invalid();
  return select(a < 0, -floorDiv(-a, b), floorDiv(a, b));
}

static Dim evaluateIntegers(Operation *op, ArrayRef<Dim> x) {
  if (isa<AddOp>(op))
    return x[0] + x[1];
  if (isa<SubOp>(op))
    return x[0] - x[1];
  if (isa<MulOp>(op))
    return x[0] * x[1];
  if (isa<DivOp>(op))
    return truncDiv(x[0], x[1]);
  if (auto mod = dyn_cast<ModOp>(op); mod && (x[1] > 0).isTrue())
    return x[0] - x[1] * (mod.getFmod() ? truncDiv : floorDiv)(x[0], x[1]);
  if (isa<NegOp>(op))
    return -x[0];
  if (isa<AbsOp>(op))
    return select(x[0] < 0, -x[0], x[0]);
  if (isa<MinOp, AndOp>(op))
    return std::accumulate(x.begin(), x.end(), x[0], onnxcc::min);
  if (isa<MaxOp, OrOp>(op))
    return std::accumulate(x.begin(), x.end(), x[0], onnxcc::max);
  if (isa<NotOp>(op))
    return 1 - x[0];
  if (isa<XorOp>(op))
    return (x[0] != x[1]).value;
  if (isa<EqualOp>(op))
    return (x[0] == x[1]).value;
  if (isa<LessOp>(op))
    return (x[0] < x[1]).value;
  if (isa<LessOrEqualOp>(op))
    return (x[0] <= x[1]).value;
  if (isa<GreaterOp>(op))
    return (x[0] > x[1]).value;
  if (isa<GreaterOrEqualOp>(op))
    return (x[0] >= x[1]).value;
  if (isa<WhereOp>(op))
    return select({x[0]}, x[1], x[2]);
  return Dim::invalid();
}

static std::optional<double> evaluateFloats(Operation *op, double a, double b) {
  if (isa<AddOp>(op))
    return a + b;
  if (isa<SubOp>(op))
    return a - b;
  if (isa<MulOp>(op))
    return a * b;
  if (isa<DivOp>(op))
    return a / b;
  if (isa<NegOp>(op))
    return -a;
  if (isa<ReciprocalOp>(op))
    return 1 / a;
  if (isa<SqrtOp>(op))
    return std::sqrt(a);
  if (isa<FloorOp>(op))
    return std::floor(a);
  if (isa<CeilOp>(op))
    return std::ceil(a);
  return std::nullopt;
}

static Dim encodeAs(Type type, double value) {
  if (type.isF32())
    return encodeFloat(static_cast<float>(value));
  return type.isF64() ? encodeFloat(value) : Dim::invalid();
}

/// Sizes are taken to fit in 32 bits where a model says that they do.
static Dim narrowTo(Type type, Dim value) {
  bool fits = value.isConstant() ? llvm::isInt<32>(value.getConstant())
                                 : !value.dependsOnData();
  return fits || !type.isInteger(32) ? value : Dim::invalid();
}

static LogicalResult inferBroadcast(Operation *op, Inference &s, Type type) {
  SmallVector<Facts> inputs;
  Shape shape;
  for (Value operand : op->getOperands()) {
    inputs.push_back(s.get(operand));
    shape = s.broadcast(shape, inputs.back().shape);
  }
  if (failed(s.setResult(shape, type)))
    return failure();
  if (!llvm::all_of(inputs, [](Facts &x) { return x.contents.has_value(); }))
    return success();

  Type operandType = inputs.back().elementType;
  s.setContents([&](ArrayRef<int64_t> index) {
    Dims x;
    for (const Facts &input : inputs)
      x.push_back(input.at(index));
    if (isShapeInteger(operandType))
      return isa<FloatType>(type) ? Dim::invalid()
                                  : narrowTo(type, evaluateIntegers(op, x));
    if (!isa<FloatType>(operandType) || inputs[0].elementType != operandType)
      return Dim::invalid();
    std::optional<double> value =
        evaluateFloats(op, decodeFloat(x.front()), decodeFloat(x.back()));
    return value ? encodeAs(type, *value) : Dim::invalid();
  });
  return success();
}

static LogicalResult inferArithmetic(Operation *op, Inference &s) {
  return inferBroadcast(op, s, s.get(op->getOperand(0)).elementType);
}

static LogicalResult inferPredicate(Operation *op, Inference &s) {
  return inferBroadcast(op, s, IntegerType::get(op->getContext(), 1));
}

static LogicalResult inferWhere(WhereOp op, Inference &s) {
  return inferBroadcast(op, s, s.get(op.getX()).elementType);
}

static LogicalResult inferGelu(GeluOp op, Inference &s) {
  if (failed(
          s.checkChoice(op.getApproximate(), "approximate", {"none", "tanh"})))
    return failure();
  return inferArithmetic(op, s);
}

static LogicalResult inferBitShift(BitShiftOp op, Inference &s) {
  if (failed(s.checkChoice(op.getDirection(), "direction", {"LEFT", "RIGHT"})))
    return failure();
  return inferArithmetic(op, s);
}

static LogicalResult inferPRelu(PReluOp op, Inference &s) {
  Facts x = s.get(op.getX());
  s.requireBroadcast(s.get(op.getSlope()).shape, x.shape, "slope");
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferClip(ClipOp op, Inference &s) {
  if (isPresent(op.getMin()))
    s.requireOneElement(op.getMin(), "min");
  if (isPresent(op.getMax()))
    s.requireOneElement(op.getMax(), "max");
  Facts x = s.get(op.getInput());
  return s.setResult(x.shape, x.elementType);
}

static Dim convert(Dim element, Type from, Type to) {
  if (from == to)
    return element;
  if (isa<FloatType>(from)) {
    double value = decodeFloat(element);
    if (to.isInteger(1))
      return value != 0;
    if (isShapeInteger(to) && std::abs(value) < 0x1p62)
      return narrowTo(to, static_cast<int64_t>(value));
    return encodeAs(to, value);
  }
  if (from.isUnsignedInteger(64))
    return Dim::invalid();
  if (to.isInteger(1))
    return (element != 0).value;
  if (isShapeInteger(to))
    return narrowTo(to, element);
  if (element.isConstant() && llvm::isInt<53>(element.getConstant()))
    return encodeAs(to, static_cast<double>(element.getConstant()));
  return Dim::invalid();
}

static LogicalResult inferCast(CastOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  FailureOr<Type> to = s.getElementType(op.getTo(), "to");
  if (failed(to))
    return failure();
  if (isa<ComplexType>(*to))
    return s.error() << "to is " << describeType(*to)
                     << ", which Cast does not produce";
  if (failed(s.setResult(x.shape, *to)))
    return failure();
  if (!x.contents)
    return success();
  s.setContents([&](ArrayRef<int64_t> index) {
    Dim element = convert(x.at(index), x.elementType, *to);
    if (element.isValid() && to->isInteger(32))
      s.require(element <= INT32_MAX, "size {0} does not fit in int32",
                {element});
    return element;
  });
  return success();
}

static LogicalResult inferNarrow(NarrowOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  FailureOr<Type> to = s.getElementType(op.getTo(), "to");
  if (failed(to))
    return failure();
  if (!x.elementType.isF32() || !isHalf(*to))
    return s.error() << "converts " << describeType(x.elementType) << " to "
                     << describeType(*to) << ", expected float to 16 bits";
  if (failed(s.setResult(x.shape, *to)))
    return failure();
  if (x.contents)
    s.setContents([&](ArrayRef<int64_t> index) {
      double value = decodeFloat(x.at(index));
      return FloatAttr::get(*to, value).getValueAsDouble() == value
                 ? x.at(index)
                 : Dim::invalid();
    });
  return success();
}

static LogicalResult inferComplex(ComplexOp op, Inference &s) {
  Facts real = s.get(op.getReal()), imaginary = s.get(op.getImaginary());
  if (real.elementType != imaginary.elementType ||
      !(real.elementType.isF32() || real.elementType.isF64()))
    return s.error() << "the parts have types "
                     << describeType(real.elementType) << " and "
                     << describeType(imaginary.elementType)
                     << ", expected both float or both double";
  return s.setResult(s.broadcast(real.shape, imaginary.shape),
                     ComplexType::get(real.elementType));
}

static LogicalResult inferPart(PartOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  auto type = dyn_cast<ComplexType>(x.elementType);
  if (!type)
    return s.error() << "an operand has type " << describeType(x.elementType)
                     << ", expected complex numbers";
  return s.setResult(x.shape, type.getElementType());
}

static unsigned getStoredBits(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getStoredBits(complex.getElementType());
  if (!type.isIntOrFloat())
    return 0;
  return type.isInteger(1) ? 8 : type.getIntOrFloatBitWidth();
}

static LogicalResult inferBitCast(BitCastOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  FailureOr<Type> to = s.getElementType(op.getTo(), "to");
  if (failed(to))
    return failure();
  if (getStoredBits(*to) != getStoredBits(x.elementType))
    return s.error() << "to is " << describeType(*to) << ", expected a type of "
                     << getStoredBits(x.elementType) << " bits";
  return s.setResult(x.shape, *to);
}

void onnxcc::populateElementwiseRules(ShapeRules &rules) {
  rules.add<AbsOp, AcosOp, AcoshOp, AddOp, AndOp, AsinOp, AsinhOp, AtanOp,
            AtanhOp, BitwiseAndOp, BitwiseNotOp, BitwiseOrOp, BitwiseXorOp,
            CeilOp, CeluOp, CosOp, CoshOp, DivOp, EluOp, ErfOp, ExpOp, Expm1Op,
            FloorOp, HardSigmoidOp, HardSwishOp, LeakyReluOp, LogOp, Log1pOp,
            MaxOp, MeanOp, MinOp, MishOp, ModOp, MulOp, NegOp, NotOp, OrOp,
            PowOp, ReciprocalOp, ReluOp, RoundOp, SeluOp, ShrinkOp, SigmoidOp,
            SignOp, SinOp, SinhOp, SoftplusOp, SoftsignOp, SqrtOp, SubOp, SumOp,
            SwishOp, TanOp, TanhOp, ThresholdedReluOp, XorOp>(inferArithmetic);
  rules.add<EqualOp, GreaterOp, GreaterOrEqualOp, IsInfOp, IsNaNOp, LessOp,
            LessOrEqualOp>(inferPredicate);
  rules.add<BitCastOp, inferBitCast>();
  rules.add<BitShiftOp, inferBitShift>();
  rules.add<CastOp, inferCast>();
  rules.add<ClipOp, inferClip>();
  rules.add<ComplexOp, inferComplex>();
  rules.add<PartOp, inferPart>();
  rules.add<GeluOp, inferGelu>();
  rules.add<NarrowOp, inferNarrow>();
  rules.add<PReluOp, inferPRelu>();
  rules.add<WhereOp, inferWhere>();
}
