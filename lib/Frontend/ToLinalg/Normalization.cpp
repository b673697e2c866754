//===- Normalization.cpp - Softmax and the normalizations -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"
#include "Reduction.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "onnxcc/Dialect/ONNX/Ops/Elementwise.h"
#include "onnxcc/Dialect/ONNX/Ops/LinearAlgebra.h"
#include "onnxcc/Dialect/ONNX/Ops/Movement.h"
#include "onnxcc/Dialect/ONNX/Ops/Normalization.h"
#include "onnxcc/Dialect/ONNX/Ops/Reshape.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

static Rows getRowsAlongAxis(Lowering &l, const Tensor &x) {
  auto axis = l.getPlan<AxisPlan>().axis;
  return {l, x.shape, axis, axis + 1};
}

/// Whether the elements of `value` serve only as the weights of sums, as they
/// do in attention. `steps` bounds the search.
static bool onlyWeighs(Value value, int steps = 4) {
  return steps > 0 && llvm::all_of(value.getUsers(), [&](Operation *user) {
           if (isa<CastOp, ReshapeOp, SqueezeOp, TransposeOp, UnsqueezeOp,
                   WhereOp>(user))
             return onlyWeighs(user->getResult(0), steps - 1);
           return isa<IsNaNOp, MatMulOp>(user) ||
                  (isa<EinsumOp>(user) && user->getNumOperands() > 1);
         });
}

static void lowerSoftmax(SoftmaxOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getInput());
  Rows rows = getRowsAlongAxis(l, x);
  // A subnormal weight is lost beside the largest, and makes a product many
  // times slower on some CPUs. Masks of -100 would give them by the thousand.
  auto flags = onlyWeighs(op->getResult(0)) ? arith::FastMathFlags::afn
                                            : arith::FastMathFlags::none;
  Tensor powers = l.map(
      x.shape, {x, rows.spread(rows.reduce(Combiner::Max, x))}, [&](Scalars y) {
        Value power = math::ExpOp::create(l.b, (y[0] - y[1]).getValue(), flags);
        return Scalar(l.b, power, x.type);
      });
  Tensor scale = rows.map({rows.reduce(Combiner::Sum, powers)},
                          [](Scalars sum) { return 1 / sum[0]; });
  l.setResult(l.map(x.shape, {powers, rows.spread(scale)},
                    [](Scalars y) { return y[0] * y[1]; }));
}

static void lowerLogSoftmax(LogSoftmaxOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getInput());
  Rows rows = getRowsAlongAxis(l, x);
  Tensor most = rows.reduce(Combiner::Max, x);
  // Each greatest element adds 1 to the sum of the powers. They are counted
  // apart, or a near certainty's logarithm would round to 0.
  Tensor others = rows.reduce(
      Combiner::Sum, x,
      [](Scalars y) { return select(y[0] - y[1] == 0, 0, exp(y[0] - y[1])); },
      most);
  Tensor ties = rows.reduce(
      Combiner::Sum, x,
      [](Scalars y) { return select(y[0] == y[1], y[0].like(1), 0); }, most);
  Tensor logarithm = rows.map({others, ties}, [](Scalars y) {
    return (y[0] + (y[1] - 1)).apply<math::Log1pOp>();
  });
  l.setResult(l.map(x.shape, {x, rows.spread(most), rows.spread(logarithm)},
                    [](Scalars y) { return y[0] - y[1] - y[2]; }));
}

/// A second pass over the rows, since E[x^2] - E[x]^2 would cancel.
static Tensor getVariance(const Rows &rows, const Tensor &x,
                          const Tensor &mean) {
  return rows.getMean(x, [](Scalars y) { return pow(y[0] - y[1], 2); }, mean);
}

static Tensor getInverseRoot(const Rows &rows, const Tensor &variance,
                             double epsilon) {
  return rows.map({variance},
                  [&](Scalars y) { return 1 / sqrt(y[0] + epsilon); });
}

/// Gives each row a mean of 0 and a variance of 1, then applies a scale and
/// perhaps a bias. Returns the result, the means and the inverse deviations.
static std::array<Tensor, 3> standardize(Lowering &l, const Rows &rows,
                                         const Tensor &x, double epsilon,
                                         ArrayRef<Access> scaleAndBias) {
  Tensor mean = rows.getMean(x);
  Tensor inverse = getInverseRoot(rows, getVariance(rows, x, mean), epsilon);
  SmallVector<Access> inputs = {x, rows.spread(mean), rows.spread(inverse)};
  Tensor result = l.map(x.shape, join(inputs, scaleAndBias), [](Scalars y) {
    Scalar scaled = (y[0] - y[1]) * y[2] * y[3];
    return y.size() > 4 ? scaled + y[4] : scaled;
  });
  return {result, mean, inverse};
}

static void lowerLayerNormalization(LayerNormalizationOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getX());
  SmallVector<Access> parameters;
  for (Value operand : op->getOperands().drop_front())
    if (isPresent(operand))
      parameters.push_back(l.broadcast(l.getWidened(operand), x.shape));
  Rows rows(l, x.shape, l.getPlan<AxisPlan>().axis, x.rank());
  for (auto [i, result] :
       llvm::enumerate(standardize(l, rows, x, op.getEpsilon(), parameters)))
    l.setResult(result, i);
}

static void lowerBatchNormalization(BatchNormalizationOp op, Lowering &l) {
  Tensor x = l.getWidened(op.getX());
  if (x.rank() == 1)
    x = l.reshape(x, {x.shape[0], 1});
  ReducePlan isReduced(x.rank(), Condition::of(true));
  isReduced[1] = Condition::of(false);
  Rows rows(l, x.shape, isReduced);
  auto get = [&](Value operand) { return l.convert(l.get(operand), x.type); };
  Tensor mean = get(op.getInputMean()), variance = get(op.getInputVar());
  if (op.getTrainingMode()) {
    auto blend = [&](Scalars y) {
      return y[0] * op.getMomentum() + y[1] * (1 - op.getMomentum());
    };
    Tensor oldMean = std::exchange(mean, rows.getMean(x));
    Tensor oldVariance = std::exchange(variance, getVariance(rows, x, mean));
    l.setResult(rows.map({oldMean, mean}, blend), 1);
    l.setResult(rows.map({oldVariance, variance}, blend), 2);
  }
  Tensor scale = rows.map({get(op.getScale()), variance}, [&](Scalars y) {
    return y[0] / sqrt(y[1] + op.getEpsilon());
  });
  Tensor shift = rows.map({get(op.getB()), mean, scale},
                          [](Scalars y) { return y[0] - y[1] * y[2]; });
  l.setResult(l.map(x.shape, {x, rows.spread(scale), rows.spread(shift)},
                    [](Scalars y) { return y[0] * y[1] + y[2]; }));
}

void onnxcc::to_linalg::populateNormalizationLowerings(Lowerings &table) {
  table.add(lowerBatchNormalization);
  table.add(lowerLayerNormalization);
  table.add(lowerLogSoftmax);
  table.add(lowerSoftmax);
}
