//===- Rules.h - The table of shape rules ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_SHAPES_RULES_H
#define ONNXCC_LIB_FRONTEND_SHAPES_RULES_H

#include "onnxcc/Frontend/Shapes/Inference.h"
#include "onnxcc/Frontend/Shapes/Plans.h"

#include "llvm/ADT/StringMap.h"

namespace onnxcc {

class ShapeRules {
public:
  using Rule = llvm::LogicalResult (*)(mlir::Operation *, Inference &);

  /// Adds the rule of one op.
  template <typename Op, llvm::LogicalResult (*Function)(Op, Inference &)>
  void add() {
    add<Op>(
        [](mlir::Operation *op, Inference &s) { return Function(Op(op), s); });
  }
  /// Adds a rule that several ops share.
  template <typename... Ops> void add(Rule rule) {
    for (llvm::StringRef name : {Ops::getOperationName()...})
      rules[name] = rule;
  }

  Rule lookup(llvm::StringRef opName) const { return rules.lookup(opName); }

private:
  llvm::StringMap<Rule> rules;
};

/// The window that `op`'s attributes move over the spatial extents `input`.
llvm::FailureOr<Window> getWindow(mlir::Operation *op, Inference &s,
                                  llvm::ArrayRef<Dim> input,
                                  llvm::ArrayRef<Dim> kernel);

/// `shape` without the `count` axes that `mask` selects.
Shape dropAxes(llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Condition> mask,
               size_t count);

void populateContractionRules(ShapeRules &rules);
void populateControlFlowRules(ShapeRules &rules);
void populateElementwiseRules(ShapeRules &rules);
void populateGatherRules(ShapeRules &rules);
void populateGeneratorRules(ShapeRules &rules);
void populateLookupRules(ShapeRules &rules);
void populateMovementRules(ShapeRules &rules);
void populateNormalizationRules(ShapeRules &rules);
void populateReductionRules(ShapeRules &rules);
void populateReshapeRules(ShapeRules &rules);
void populateResizeRules(ShapeRules &rules);
void populateSearchRules(ShapeRules &rules);
void populateSequenceRules(ShapeRules &rules);
void populateTextRules(ShapeRules &rules);
void populateTreeRules(ShapeRules &rules);
void populateWindowRules(ShapeRules &rules);

} // namespace onnxcc

#endif // ONNXCC_LIB_FRONTEND_SHAPES_RULES_H
