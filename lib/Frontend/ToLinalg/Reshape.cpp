//===- Reshape.cpp - Operators that change only the shape -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "onnxcc/Dialect/ONNX/Ops/Reshape.h"

using namespace mlir;
using namespace onnxcc;
using namespace onnxcc::onnx;
using namespace onnxcc::to_linalg;

static void lowerReshape(Operation *op, Lowering &l) {
  l.setResult(l.get(op->getOperand(0)));
}

void onnxcc::to_linalg::populateReshapeLowerings(Lowerings &table) {
  table.add<FlattenOp, ReshapeOp, SqueezeOp, UnsqueezeOp>(lowerReshape);
}
