//===- Random.cpp - Shape rules of random numbers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Random.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult inferDropout(DropoutOp op, Inference &s) {
  Facts x = s.get(op.getData());
  Condition training = Condition::of(false);
  if (isPresent(op.getTrainingMode()))
    training = s.getInteger(op.getTrainingMode(), "training_mode") != 0;
  if (isPresent(op.getRatio()))
    s.requireOneElement(op.getRatio(), "ratio");
  s.setPlan(DropoutPlan{training});
  (void)s.setResult(x.shape, IntegerType::get(op.getContext(), 1), 1);
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferRandomUniformLike(RandomUniformLikeOp op,
                                            Inference &s) {
  Facts x = s.get(op.getInput());
  FailureOr<Type> type = x.elementType;
  if (op.getDtype())
    type = s.getElementType(*op.getDtype(), "dtype");
  if (failed(type))
    return failure();
  if (!isa<FloatType>(*type))
    return s.error() << "the result's type is " << describeType(*type)
                     << ", expected a kind of float";
  return s.setResult(x.shape, *type);
}

void onnxcc::populateRandomRules(ShapeRules &rules) {
  rules.add<DropoutOp, inferDropout>();
  rules.add<RandomUniformLikeOp, inferRandomUniformLike>();
}
