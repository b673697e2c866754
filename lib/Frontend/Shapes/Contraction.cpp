//===- Contraction.cpp - Shapes of matrix products ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/Math.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static void requireInner(Inference &s, Dim a, Dim b) {
  s.require(a == b, "A's inner extent is {0}, expected B's, which is {1}",
            {a, b});
}

static LogicalResult inferMatMul(Operation *op, Inference &s) {
  Facts a = s.get(op->getOperand(0)), b = s.get(op->getOperand(1));
  if (failed(s.checkRank(a, "A", 1)) || failed(s.checkRank(b, "B", 1)))
    return failure();
  auto batchOf = [](const Facts &x) {
    return ArrayRef(x.shape).drop_back(x.rank() > 1 ? 2 : 1);
  };
  requireInner(s, a.shape.back(), b.shape[batchOf(b).size()]);
  Shape shape = s.broadcast(batchOf(a), batchOf(b));
  if (a.rank() > 1)
    shape.push_back(a.shape[a.rank() - 2]);
  if (b.rank() > 1)
    shape.push_back(b.shape.back());
  if (isa<MatMulOp>(op))
    return s.setResult(shape, a.elementType);

  // A zero point is the same along the axis that is summed.
  a.shape.back() = b.shape[batchOf(b).size()] = 1;
  if (Value zero = op->getOperand(2); isPresent(zero))
    s.requireBroadcast(s.get(zero).shape, a.shape, "a_zero_point");
  if (Value zero = op->getOperand(3); isPresent(zero))
    s.requireBroadcast(s.get(zero).shape, b.shape, "b_zero_point");
  return s.setResult(shape, IntegerType::get(op->getContext(), 32));
}

static LogicalResult inferGemm(GemmOp op, Inference &s) {
  Facts a = s.get(op.getA()), b = s.get(op.getB());
  if (failed(s.checkRank(a, "A", 2, 2)) || failed(s.checkRank(b, "B", 2, 2)))
    return failure();
  if (op.getTransA())
    std::swap(a.shape[0], a.shape[1]);
  if (op.getTransB())
    std::swap(b.shape[0], b.shape[1]);
  requireInner(s, a.shape[1], b.shape[0]);
  Shape shape = {a.shape[0], b.shape[1]};
  if (isPresent(op.getC()))
    s.requireBroadcast(s.get(op.getC()).shape, shape, "C");
  return s.setResult(shape, a.elementType);
}

static LogicalResult inferDequantizeBlocks(DequantizeBlocksOp op,
                                           Inference &s) {
  Facts bytes = s.get(op.getBytes());
  int64_t bits = op.getBits(), columns = op.getColumns();
  if (failed(s.checkRank(bytes, "B", 3, 3)))
    return failure();
  if (!bytes.elementType.isUnsignedInteger(8) ||
      !product(bytes.shape).isConstant() || product(bytes.shape).is(0) ||
      (bits != 2 && bits != 4 && bits != 8))
    return s.error() << "expected a fixed number of blocks of uint8, with "
                        "fields of 2, 4 or 8 bits";
  s.require(bytes.shape[1] ==
                ceilDiv(Dim(columns), bytes.shape[2] * (8 / bits)),
            "there are {0} blocks for {1} columns", {bytes.shape[1], columns});
  for (Value operand : {op.getScales(), op.getZeros()}) {
    Facts parameter = s.get(operand);
    if (parameter.rank() != 2 || !parameter.elementType.isF32())
      return s.error()
             << "expected scales and zero points in matrices of float";
    s.require(parameter.shape[0] == bytes.shape[0] &&
                  parameter.shape[1] == bytes.shape[1],
              "expected a scale and a zero point for each block");
  }
  return s.setResult({bytes.shape[0], columns},
                     Float32Type::get(op.getContext()));
}

static LogicalResult inferDet(DetOp op, Inference &s) {
  Facts x = s.get(op.getX());
  if (failed(s.checkRank(x, "X", 2)))
    return failure();
  Dim columns = x.shape.pop_back_val(), rows = x.shape.pop_back_val();
  s.require(rows == columns,
            "X has {0} rows and {1} columns, expected a square",
            {rows, columns});
  return s.setResult(x.shape, x.elementType);
}

void onnxcc::populateContractionRules(ShapeRules &rules) {
  rules.add<DetOp, inferDet>();
  rules.add<GemmOp, inferGemm>();
  rules.add<MatMulIntegerOp, MatMulOp>(inferMatMul);
  rules.add<DequantizeBlocksOp, inferDequantizeBlocks>();
}
