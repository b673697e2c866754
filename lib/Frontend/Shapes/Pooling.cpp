//===- Pooling.cpp - Shape rules of pooling -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Pooling.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static LogicalResult inferPool(Operation *op, Inference &s) {
  Facts x = s.get(op->getOperand(0));
  if (failed(s.checkRank(x, "X", 3)))
    return failure();
  if (op->getAttrOfType<DenseI64ArrayAttr>("kernel_shape").empty())
    return s.error() << "kernel_shape has 0 elements, expected "
                     << x.rank() - 2;
  auto kernel = getWindowList(op, s, "kernel_shape", x.rank() - 2, 1);
  if (failed(kernel))
    return failure();
  FailureOr<Window> window = getWindow(op, s, ArrayRef(x.shape).drop_front(2),
                                       Dims(kernel->begin(), kernel->end()));
  if (failed(window))
    return failure();
  s.setPlan(*window);
  Shape shape = getWindowedShape(x.shape[0], x.shape[1], *window);
  if (isa<MaxPoolOp>(op))
    (void)s.setResult(shape, IntegerType::get(op->getContext(), 64), 1);
  return s.setResult(shape, x.elementType);
}

static LogicalResult inferGlobalPool(Operation *op, Inference &s) {
  Facts x = s.get(op->getOperand(0));
  if (failed(s.checkRank(x, "X", 2)))
    return failure();
  ReducePlan reduced(x.rank(), Condition::of(true));
  reduced[0] = reduced[1] = Condition::of(false);
  s.setPlan(reduced);
  std::fill(x.shape.begin() + 2, x.shape.end(), 1);
  return s.setResult(x.shape, x.elementType);
}

void onnxcc::populatePoolingRules(ShapeRules &rules) {
  rules.add<AveragePoolOp, LpPoolOp, MaxPoolOp>(inferPool);
  rules.add<GlobalAveragePoolOp, GlobalLpPoolOp, GlobalMaxPoolOp>(
      inferGlobalPool);
}
