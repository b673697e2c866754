//===- Passes.td - Lowering of ONNX ops to linalg -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_FRONTEND_TOLINALG_PASSES_TD
#define ONNXCC_FRONTEND_TOLINALG_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerToLinalg : Pass<"lower-to-linalg", "::mlir::ModuleOp"> {
  let summary = "Lower typed ONNX ops to linalg on signless tensors";
  let description = [{
    Runs each op's shape rule, emits a `kernel.check` for what the rule could not
    prove, and builds the op from generics and `tensor` ops. Small integer
    tensors that are computed from sizes become index arithmetic, and equal
    extents are one value. See `test/Frontend/ToLinalg/lower-to-linalg.mlir`.
  }];
  let options = [Option<"bf16", "bf16", "bool", "false",
                        "Round the operands of products with weights">];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect",
                           "::onnxcc::kernel::KernelDialect",
    "::onnxcc::runtime::RuntimeDialect"];
}

#endif // ONNXCC_FRONTEND_TOLINALG_PASSES_TD
