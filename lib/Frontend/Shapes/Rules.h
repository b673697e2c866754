//===- Rules.h - The table of shape rules ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_FRONTEND_SHAPES_RULES_H
#define ONNXCC_LIB_FRONTEND_SHAPES_RULES_H

#include "onnxcc/Frontend/Shapes/Inference.h"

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

/// A list attribute with `length` entries, which are `low` if it is absent.
llvm::FailureOr<llvm::SmallVector<int64_t>>
getWindowList(mlir::Operation *op, Inference &s, llvm::StringRef name,
              size_t length, int64_t low);
/// The window that `op`'s attributes move over the spatial extents `input`.
llvm::FailureOr<Window> getWindow(mlir::Operation *op, Inference &s,
                                  llvm::ArrayRef<Dim> input,
                                  llvm::ArrayRef<Dim> kernel);
Shape getWindowedShape(Dim batch, Dim channels, const Window &window);
/// The rule of Conv and ConvInteger.
llvm::LogicalResult inferConvolution(mlir::Operation *op, Inference &s,
                                     int64_t group);

/// `shape` without the `count` axes that `mask` selects.
Shape dropAxes(llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Condition> mask,
               size_t count);

/// The shape of the matrix product of `a` and `b`.
llvm::FailureOr<Shape> getProductShape(Inference &s, const Facts &a,
                                       const Facts &b);

/// The one among the attributes `names` that has elements.
mlir::ElementsAttr getOnlyList(mlir::Operation *op, Inference &s,
                               llvm::ArrayRef<llvm::StringRef> names);
/// Requires `keys`, unless they are null, to have the type `given`.
llvm::LogicalResult checkKeys(Inference &s, mlir::Type given,
                              mlir::ElementsAttr keys);

#define ONNXCC_LOWERED_FAMILY(Name)                                            \
  void populate##Name##Rules(ShapeRules &rules);
#include "onnxcc/Dialect/ONNX/Ops/Families.def"

} // namespace onnxcc

#endif // ONNXCC_LIB_FRONTEND_SHAPES_RULES_H
