//===- Rules.cpp - The table of shape rules -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"

using namespace mlir;
using namespace onnxcc;

static const ShapeRules &getRules() {
  static const ShapeRules table = [] {
    ShapeRules rules;
#define ONNXCC_LOWERED_FAMILY(Name) populate##Name##Rules(rules);
#include "onnxcc/Dialect/ONNX/Ops/Families.def"
    return rules;
  }();
  return table;
}

bool Inference::hasRule(StringRef opName) { return getRules().lookup(opName); }

LogicalResult Inference::run() {
  ShapeRules::Rule rule = getRules().lookup(op->getName().getStringRef());
  if (!rule)
    return error() << "the operator is not supported";
  return success(succeeded(rule(op, *this)) && !failed);
}

LogicalResult Inference::verify() {
  isVerifying = true;
  return success(succeeded(run()) || lacksKnowledge);
}
