//===- Passes.td - Constant folding ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FOLD_PASSES_TD
#define ONNXCC_FOLD_PASSES_TD

include "mlir/Pass/PassBase.td"

def FoldConstants : Pass<"fold-constants", "::mlir::ModuleOp"> {
  let summary = "Compute the tensors that depend on no input";
  let description = [{
    Expects the form of the linalg stage. Replaces each `linalg.generic`,
    `tensor` op and scalar op whose operands are constants by its result, and
    frees the data of constants that lose their last use. An op stays if its
    result is undefined, or too costly to store or to compute. See
    `test/Fold/generic.mlir` and `test/Fold/budget.mlir`.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // ONNXCC_FOLD_PASSES_TD
