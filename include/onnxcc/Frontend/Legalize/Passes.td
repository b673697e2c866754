//===- Passes.td - Passes from imported nodes to typed ONNX ops -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_LEGALIZE_PASSES_TD
#define ONNXCC_FRONTEND_LEGALIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

def Legalize : Pass<"legalize", "::mlir::ModuleOp"> {
  let summary = "Rewrite nodes of any opset as typed ops of the newest";
  let description = [{
    One forward sweep checks each node against its schema, upgrades it, expands
    it until only primitives are left, infers their types and folds the
    arithmetic on shapes. Model-local functions are inlined. A node of an
    unknown operator stays, and so do those that depend on it.
    See `test/Frontend/Legalize/legalize.mlir`.
  }];
  let options = [
    Option<"keepQDQ", "keep-qdq", "bool", "false",
      "Leave QuantizeLinear and DequantizeLinear to `--form-quantized-products`">,
    Option<"general", "general", "bool", "false",
      "Give the general program, which assumes nothing about sizes">,
    Option<"guessRanks", "guess-ranks", "bool", "false",
      "Give an input the lowest rank that fits, if nothing settles it">];
  let dependentDialects = ["::onnxcc::onnx::ONNXDialect"];
}

def VerifyLegal : Pass<"verify-legal", "::mlir::ModuleOp"> {
  let summary = "Report every operator that is not supported";
  let description = [{
    Fails if an `onnx.node` is left. See `test/Frontend/Legalize/verify-legal.mlir`.
  }];
}

def PrintOperators : Pass<"print-operators", "::mlir::ModuleOp"> {
  let summary = "List how each version of each standard operator is legalized";
  let description = [{
    See `test/Frontend/Legalize/print-operators.mlir`.
  }];
}

#endif // ONNXCC_FRONTEND_LEGALIZE_PASSES_TD
