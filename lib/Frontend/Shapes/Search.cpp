//===- Search.cpp - Shape rules for sorting and selecting by value --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Search.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult inferTopK(TopKOp op, Inference &s) {
  Facts x = s.get(op.getX());
  FailureOr<int64_t> axis = s.getAxis(op.getAxis(), x.rank());
  if (failed(axis))
    return failure();
  Dim k = s.getInteger(op.getK(), "K"), size = x.shape[*axis];
  s.require(k >= 0 && k <= size, "K is {0}, expected 0 to {1}", {k, size});
  x.shape[*axis] = k;
  s.setPlan(AxisPlan{*axis});
  (void)s.setResult(x.shape, Builder(op).getI64Type(), 1);
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferNonZero(NonZeroOp op, Inference &s) {
  return s.setResult({s.get(op.getX()).rank(), s.createExtent()},
                     Builder(op).getI64Type());
}

/// `--legalize` flattens the input of a node that names no axis.
static LogicalResult inferUnique(UniqueOp op, Inference &s) {
  Facts x = s.get(op.getX());
  if (!op.getAxis() && failed(s.checkRank(x, "X", 1, 1)))
    return failure();
  FailureOr<int64_t> axis = s.getAxis(op.getAxis().value_or(0), x.rank());
  if (failed(axis))
    return failure();
  s.setPlan(AxisPlan{*axis});
  Type i64 = Builder(op).getI64Type();
  Dim count = s.createExtent();
  (void)s.setResult({count}, i64, 1);
  (void)s.setResult({x.shape[*axis]}, i64, 2);
  (void)s.setResult({count}, i64, 3);
  x.shape[*axis] = count;
  return s.setResult(x.shape, x.elementType);
}

static LogicalResult inferNonMaxSuppression(NonMaxSuppressionOp op,
                                            Inference &s) {
  Facts boxes = s.get(op.getBoxes()), scores = s.get(op.getScores());
  if (failed(s.checkRank(boxes, "boxes", 3, 3)) ||
      failed(s.checkRank(scores, "scores", 3, 3)))
    return failure();
  s.require(boxes.shape[2] == 4, "a box has {0} coordinates, expected 4",
            {boxes.shape[2]});
  s.require(scores.shape[0] == boxes.shape[0],
            "scores has {0} batches, expected {1}",
            {scores.shape[0], boxes.shape[0]});
  s.require(scores.shape[2] == boxes.shape[1],
            "scores is for {0} boxes, expected {1}",
            {scores.shape[2], boxes.shape[1]});
  static constexpr StringLiteral names[] = {"max_output_boxes_per_class",
                                            "iou_threshold", "score_threshold"};
  for (auto [name, operand] : llvm::zip(names, op->getOperands().drop_front(2)))
    if (isPresent(operand))
      s.requireOneElement(operand, name);
  return s.setResult({s.createExtent(), 3}, Builder(op).getI64Type());
}

void onnxcc::populateSearchRules(ShapeRules &rules) {
  rules.add<NonMaxSuppressionOp, inferNonMaxSuppression>();
  rules.add<NonZeroOp, inferNonZero>();
  rules.add<TopKOp, inferTopK>();
  rules.add<UniqueOp, inferUnique>();
}
