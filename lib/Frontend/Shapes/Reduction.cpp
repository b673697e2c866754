//===- Reduction.cpp - Shapes of reductions -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Reduction.h"

#include <numeric>

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static int64_t getInt(Operation *op, StringRef name, int64_t absent) {
  auto attr = op->getAttrOfType<IntegerAttr>(name);
  return attr ? attr.getInt() : absent;
}

static LogicalResult setReduced(Operation *op, Inference &s, ArrayRef<Dim> axes,
                                Type type) {
  if (s.hasFailed())
    return failure();
  Facts x = s.get(op->getOperand(0));
  ReducePlan mask = getAxisMask(axes, x.rank());
  s.setPlan(mask);
  if (!getInt(op, "keepdims", 1))
    return s.setResult(dropAxes(x.shape, mask, axes.size()), type);
  for (auto [dim, isReduced] : llvm::zip(x.shape, mask))
    dim = select(isReduced, 1, dim);
  return s.setResult(x.shape, type);
}

static LogicalResult inferReduce(Operation *op, Inference &s) {
  Facts x = s.get(op->getOperand(0));
  Dims axes = s.getAxes(op->getOperand(1), x.rank());
  if (axes.empty() && !getInt(op, "noop_with_empty_axes", 0))
    for (int64_t axis = 0; axis < x.rank(); ++axis)
      axes.push_back(axis);
  if (failed(setReduced(op, s, axes, x.elementType)))
    return failure();

  // Exporters multiply and add up lists of sizes.
  if (!x.contents || x.rank() != 1 || axes.empty() ||
      !x.elementType.isSignlessInteger(64))
    return success();
  if (isa<ReduceProdOp>(op))
    s.setContents(Dims{product(*x.contents)});
  if (isa<ReduceSumOp>(op))
    s.setContents(
        Dims{std::accumulate(x.contents->begin(), x.contents->end(), Dim(0))});
  return success();
}

static LogicalResult inferArgReduce(Operation *op, Inference &s) {
  Facts x = s.get(op->getOperand(0));
  FailureOr<int64_t> axis = s.getAxis(getInt(op, "axis", 0), x.rank());
  if (failed(axis))
    return failure();
  Dim length = x.shape[*axis];
  x.shape[*axis] = 1;
  s.require(length > 0 || product(x.shape) == 0,
            "the extent along axis is 0, expected at least 1");
  return setReduced(op, s, {*axis}, IntegerType::get(op->getContext(), 64));
}

static LogicalResult inferCumulative(Operation *op, Inference &s) {
  Facts x = s.get(op->getOperand(0));
  if (failed(s.checkRank(x, "x", 1)))
    return failure();
  Dims axes =
      s.getAxes(Dims{s.getInteger(op->getOperand(1), "axis")}, x.rank());
  s.setPlan(getAxisMask(axes, x.rank()));
  return s.setResult(x.shape, x.elementType);
}

void onnxcc::populateReductionRules(ShapeRules &rules) {
  rules.add<CumProdOp, CumSumOp>(inferCumulative);
  rules.add<ArgMaxOp, ArgMinOp>(inferArgReduce);
  rules.add<ReduceL1Op, ReduceL2Op, ReduceLogSumOp, ReduceLogSumExpOp,
            ReduceMaxOp, ReduceMeanOp, ReduceMinOp, ReduceProdOp, ReduceSumOp,
            ReduceSumSquareOp>(inferReduce);
}
