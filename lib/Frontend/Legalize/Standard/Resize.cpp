//===- Resize.cpp - Resize, and the operators that it replaced ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../Operators.h"

using namespace mlir;

namespace onnxcc::legalize {

static void upgradeImageScales(Node &node) {
  auto height = static_cast<float>(node.getFloat("height_scale"));
  auto width = static_cast<float>(node.getFloat("width_scale"));
  node.setInput(1, node.floats({1, 1, height, width}));
}

/// Before opset 11, coordinates are scaled about the first element.
static void upgradeResize(Node &node) {
  node.inputs = {node.input(0), Expr(), node.input(1)};
  if (node.getString("mode") == "bilinear")
    node.set({"mode", "linear"});
  node.set({"coordinate_transformation_mode", "asymmetric"});
  node.set({"nearest_mode", "by_scale"});
}

static Exprs expandUpsample(Node &node) {
  upgradeResize(node);
  return {node.emit(
      "Resize", node.inputs,
      node.pick({"mode", "coordinate_transformation_mode", "nearest_mode"}))};
}

void populateStandardResize(Operators &operators) {
  operators.upgrade({"Resize"}, {10, 10}, upgradeResize);
  operators.upgrade({"Upsample"}, {1, 6}, upgradeImageScales);
  operators.upgrade({"Upsample"}, {7, 8}, attributeToInput("scales", 1));
  operators.expand({"Upsample"}, expandUpsample);
}

} // namespace onnxcc::legalize
