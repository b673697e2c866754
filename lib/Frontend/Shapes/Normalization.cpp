//===- Normalization.cpp - Shapes of normalizations -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Normalization.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult inferSoftmax(Operation *op, Inference &s) {
  Facts x = s.get(op->getOperand(0));
  auto attr = op->getAttrOfType<IntegerAttr>("axis");
  FailureOr<int64_t> axis = s.getAxis(attr ? attr.getInt() : -1, x.rank());
  if (failed(axis))
    return failure();
  s.setPlan(AxisPlan{*axis});
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferLayerNormalization(LayerNormalizationOp op,
                                             Inference &s) {
  Facts x = s.get(op.getX());
  FailureOr<int64_t> axis = s.getAxis(op.getAxis(), x.rank());
  FailureOr<Type> stash = s.getElementType(op.getStashType(), "stash_type");
  if (s.hasFailed())
    return failure();
  s.setPlan(AxisPlan{*axis});
  s.requireBroadcast(s.get(op.getScale()).shape, x.shape, "Scale");
  if (isPresent(op.getB()))
    s.requireBroadcast(s.get(op.getB()).shape, x.shape, "B");
  Shape statistics = x.shape;
  std::fill(statistics.begin() + *axis, statistics.end(), 1);
  (void)s.setResult(statistics, *stash, 1);
  (void)s.setResult(statistics, *stash, 2);
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferBatchNormalization(BatchNormalizationOp op,
                                             Inference &s) {
  Facts x = s.get(op.getX());
  if (failed(s.checkRank(x, "X", 1)))
    return failure();
  Dim channels = x.rank() > 1 ? x.shape[1] : 1;
  static constexpr StringLiteral names[] = {"scale", "B", "input_mean",
                                            "input_var"};
  for (auto [name, operand] :
       llvm::zip(names, op->getOperands().drop_front())) {
    Facts parameter = s.get(operand);
    if (failed(s.checkRank(parameter, name, 1, 1)))
      return failure();
    s.require(parameter.shape[0] == channels,
              name + " has {0} elements, expected one for each of {1} channels",
              {parameter.shape[0], channels});
  }
  for (unsigned result : {1, 2}) {
    if (isPresent(op->getResult(result)) && !op.getTrainingMode())
      return s.error() << "training_mode is 0, expected 1 for a node that "
                          "gives running statistics";
    (void)s.setResult({channels}, s.get(op.getInputMean()).elementType, result);
  }
  return s.setResult(x.shape, x.elementType);
}

void onnxcc::populateNormalizationRules(ShapeRules &rules) {
  rules.add<BatchNormalizationOp, inferBatchNormalization>();
  rules.add<LayerNormalizationOp, inferLayerNormalization>();
  rules.add<LogSoftmaxOp, SoftmaxOp>(inferSoftmax);
}
