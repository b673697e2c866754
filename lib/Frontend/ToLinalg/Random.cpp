//===- Random.cpp - Random numbers ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An element's number is a hash of a key and of its position, so kernels draw
// them in any order and on any number of threads.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Dialect/ONNX/Ops/Random.h"
#include "Families.h"
#include "onnxcc/Dialect/ONNX/ElementTypes.h"
#include "onnxcc/Dialect/ONNX/Ops/ControlFlow.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

/// The output number `count` of the SplitMix64 generator that starts at `key`.
static Scalar splitMix(Scalar key, Scalar count) {
  auto bits = [&](uint64_t x) { return key.like(static_cast<int64_t>(x)); };
  Scalar x = key + bits(0x9e3779b97f4a7c15) * (key.like(count) + 1);
  x = (x ^ (x >> 30)) * bits(0xbf58476d1ce4e5b9);
  x = (x ^ (x >> 27)) * bits(0x94d049bb133111eb);
  return x ^ (x >> 31);
}

/// A seed starts a sequence, from which each call of the model, and each
/// iteration of a loop around `op`, draws other numbers.
static Scalar getKey(Operation *op, Lowering &l, std::optional<int64_t> seed) {
  Type i64 = l.b.getI64Type();
  if (!seed)
    return splitMix({l.b, runtime::EntropyOp::create(l.b, l.b.getLoc()), i64},
                    0);
  Scalar start = splitMix(l.constant(*seed, i64), 0);
  Scalar key = splitMix(l.call("onnxccAdvanceKey", {start}), 0);
  for (auto loop = op->getParentOfType<LoopOp>(); loop;
       loop = loop->getParentOfType<LoopOp>())
    key = splitMix(key, l.getScalar(loop.getBody().getArgument(0)));
  return key;
}

/// Within a map over `shape`: a `float` or a `double` from 0 up to 1.
static Scalar drawUniform(Lowering &l, Scalar key, ArrayRef<Dim> shape,
                          Type type) {
  Scalar position = l.index(0);
  for (auto [axis, extent] : llvm::enumerate(shape))
    position =
        position * l.index(extent) + l.position(static_cast<int64_t>(axis));
  int bits = type.isF64() ? 53 : 24;
  return (splitMix(key, position) >> (64 - bits)).to(type) * std::exp2(-bits);
}

/// The first and the last number of `type` on the way from `low` to `high`,
/// which is left out unless the two are equal.
static std::pair<double, double> getEnds(double low, double high,
                                         FloatType type) {
  bool falls = high < low, isInexact = false;
  APFloat first(low), last(high);
  first.convert(type.getFloatSemantics(),
                falls ? APFloat::rmTowardNegative : APFloat::rmTowardPositive,
                &isInexact);
  last.convert(type.getFloatSemantics(),
               low == high ? APFloat::rmNearestTiesToEven
               : falls     ? APFloat::rmTowardPositive
                           : APFloat::rmTowardNegative,
               &isInexact);
  if (low != high && last.convertToDouble() == high)
    last.next(/*nextDown=*/!falls);
  // The type may have no number in between.
  if (low == high || (falls ? first < last : first > last))
    first = last;
  return {first.convertToDouble(), last.convertToDouble()};
}

static void lowerRandomUniformLike(RandomUniformLikeOp op, Lowering &l) {
  auto type = cast<FloatType>(l.getResultType());
  if (type.getWidth() < 16) {
    l.error() << "the result's type is " << describeType(type)
              << ", expected a float of at least 16 bits";
    return;
  }
  std::optional<int64_t> seed;
  if (FloatAttr given = op.getSeedAttr())
    seed = llvm::bit_cast<int64_t>(given.getValueAsDouble());
  Scalar key = getKey(op, l, seed);
  Shape shape = l.getResultShape();
  double low = op.getLow(), high = op.getHigh();
  std::pair<double, double> ends = getEnds(low, high, type);
  l.setResult(l.map(shape, {}, [&](Scalars) {
    Scalar x = drawUniform(l, key, shape, getComputeType(type));
    // Both the sum and the conversion may round to `high`.
    return clamp(low * (1 - x) + high * x, std::min(ends.first, ends.second),
                 std::max(ends.first, ends.second))
        .to(type);
  }));
}

static void lowerDropout(DropoutOp op, Lowering &l) {
  Tensor x = l.get(op.getData());
  Type type = getComputeType(x.type);
  Scalar ratio = l.constant(
      isPresent(op.getRatio()) ? l.getScalar(op.getRatio()) : 0.5, type);
  ratio = select(l.truth(l.getPlan<DropoutPlan>().isTraining), ratio, 0);
  l.check((ratio >= 0) & (ratio < 1), "ratio is not from 0 up to 1");
  Scalar key = getKey(op, l, op.getSeed()), scale = 1 / (1 - ratio);
  Tensor mask = l.map(x.shape, {}, [&](Scalars) {
    return drawUniform(l, key, x.shape, type) >= ratio;
  });
  l.setResult(l.map(x.shape, {x, mask}, [&](Scalars y) {
    return y[0].widen() * select(y[1], scale, 0);
  }));
  l.setResult(mask, 1);
}

void onnxcc::to_linalg::populateRandomLowerings(Lowerings &table) {
  table.add(lowerDropout);
  table.add(lowerRandomUniformLike);
}
