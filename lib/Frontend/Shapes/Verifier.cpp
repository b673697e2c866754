//===- Verifier.cpp - Shape rules as verifiers ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Shapes/Verifier.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Frontend/Shapes/Inference.h"

using namespace mlir;
using namespace onnxcc;

/// A constant that follows its use has not been verified yet.
static bool isReadable(Value operand) {
  auto constant = operand.getDefiningOp<onnx::ConstantOp>();
  if (!constant)
    return onnx::isInferred(operand.getType());
  auto value = constant->getAttrOfType<ElementsAttr>("value");
  return value && value.getType() == operand.getType();
}

namespace {
struct Verifier : onnx::ShapeVerifier {
  using ShapeVerifier::ShapeVerifier;

  LogicalResult verify(Operation *op) const override {
    if (!Inference::hasRule(op->getName().getStringRef()) ||
        !llvm::all_of(op->getOperands(), isReadable))
      return success();
    ShapeAnalysis analysis;
    return Inference(analysis, op).verify();
  }
};
} // namespace

void onnxcc::registerShapeVerifier(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, onnx::ONNXDialect *dialect) {
    dialect->addInterfaces<Verifier>();
  });
}
