//===- Generator.cpp - Operators that make a tensor from a few numbers ----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/ONNX/Ops/Generator.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

static void lowerConstantOfShape(ConstantOfShapeOp op, Lowering &l) {
  Type type = l.getResultType();
  Scalar element = l.constant(0, type);
  if (auto value = dyn_cast_or_null<DenseElementsAttr>(op.getValueAttr())) {
    APInt bits = element.isFloat()
                     ? value.getSplatValue<APFloat>().bitcastToAPInt()
                     : value.getSplatValue<APInt>();
    element = l.constant(static_cast<int64_t>(bits.getZExtValue()),
                         l.b.getIntegerType(bits.getBitWidth()))
                  .bitcast(type);
  }
  l.setResult(l.fill(l.getResultShape(), element));
}

static void lowerRange(RangeOp op, Lowering &l) {
  Scalar start = l.getScalar(op.getStart()).widen();
  Scalar delta = l.getScalar(op.getDelta()).widen();
  if (Dim length = l.getResultShape()[0];
      start.isFloat() && !length.isConstant()) {
    Scalar count = ceil((l.getScalar(op.getLimit()).widen() - start) / delta);
    l.check((delta != 0) & (count <= maxExtent), "the range has no end");
    l.define(length, max(count, 0));
  } else if (length.dependsOnData() && start.getType().isInteger(64)) {
    Scalar limit = l.getScalar(op.getLimit());
    l.check((limit < start) == (limit - start < 0),
            "the distance from {0} to {1} overflows", {start, limit});
  }
  l.setResult(l.map(l.getResultShape(), {},
                    [&](Scalars) { return start + delta * l.position(0); }));
}

/// For sizes whose formulas are too large to be tracked as contents.
static void lowerSizes(Operation *, Lowering &l) {
  SmallVector<Tensor> parts;
  for (Dim size : l.getPlan<SizesPlan>().sizes)
    parts.push_back(l.fill({1}, l.index(size).to(l.getResultType())));
  l.setResult(l.concat(parts, 0));
}

void onnxcc::to_linalg::populateGeneratorLowerings(Lowerings &table) {
  table.add<ShapeOp, SizeOp>(lowerSizes);
  table.add(lowerConstantOfShape);
  table.add(lowerRange);
}
