//===- General.cpp - Which models get a general program -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Frontend/Legalize/General.h"

#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Support/Constants.h"

using namespace mlir;

namespace onnxcc::legalize {

bool isAsImported(ModuleOp module) {
  return !module
              .walk([](Operation *op) {
                return op->hasTrait<onnx::TypedOperator>()
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

bool isSmall(ModuleOp module) {
  constexpr int64_t maxNodes = 300, maxWeightBytes = 8 << 20;
  int64_t nodes = 0, bytes = 0;
  module.walk([&](Operation *op) {
    auto node = dyn_cast<onnx::NodeOp>(op);
    nodes += node && node.getOpType() != "Constant";
    op->getAttrDictionary().walk([&](DenseResourceElementsAttr weights) {
      bytes += weights.size() * getElementBytes(weights.getElementType());
    });
  });
  return nodes <= maxNodes && bytes <= maxWeightBytes;
}

} // namespace onnxcc::legalize
