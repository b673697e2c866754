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
    populateContractionRules(rules);
    populateControlFlowRules(rules);
    populateElementwiseRules(rules);
    populateGatherRules(rules);
    populateGeneratorRules(rules);
    populateLookupRules(rules);
    populateMovementRules(rules);
    populateNormalizationRules(rules);
    populateReductionRules(rules);
    populateReshapeRules(rules);
    populateResizeRules(rules);
    populateSearchRules(rules);
    populateSequenceRules(rules);
    populateTextRules(rules);
    populateTreeRules(rules);
    populateWindowRules(rules);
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
