//===- LinearAlgebra.cpp - Matrix products and determinants ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

#include "onnxcc/Dialect/ONNX/Ops/LinearAlgebra.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;

static void requireInner(Inference &s, Dim a, Dim b) {
  // What has been broadcast is now known to be the other.
  if (const Atom *atom = a.getAtom(); atom && atom->kind == Atom::Broadcast) {
    s.getAnalysis().meet(a, b);
    a = s.getAnalysis().dims.simplify(a);
    b = s.getAnalysis().dims.simplify(b);
  }
  s.require(a == b, "A's inner extent is {0}, expected B's, which is {1}",
            {a, b});
}

FailureOr<Shape> onnxcc::getProductShape(Inference &s, const Facts &a,
                                         const Facts &b) {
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
  return shape;
}

static LogicalResult inferMatMul(MatMulOp op, Inference &s) {
  Facts a = s.get(op.getA());
  FailureOr<Shape> shape = getProductShape(s, a, s.get(op.getB()));
  return failed(shape) ? failure() : s.setResult(*shape, a.elementType);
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

static LogicalResult inferFourier(FourierOp op, Inference &s) {
  Facts x = s.get(op.getInput());
  if (failed(s.checkRank(x, "input", 3, 3)))
    return failure();
  s.require(x.shape[2] == 2, "a number has {0} parts, expected 2",
            {x.shape[2]});
  return s.setResult(x.shape, x.elementType);
}

void onnxcc::populateLinearAlgebraRules(ShapeRules &rules) {
  rules.add<DetOp, inferDet>();
  rules.add<FourierOp, inferFourier>();
  rules.add<GemmOp, inferGemm>();
  rules.add<MatMulOp, inferMatMul>();
}
