//===- Passes.td - Kernel generation --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_GENERATORS_PASSES_TD
#define ONNXCC_CODEGEN_GENERATORS_PASSES_TD

include "mlir/Pass/PassBase.td"

def GenerateKernels : Pass<"generate-kernels", "::mlir::func::FuncOp"> {
  let summary = "Replace the linalg ops of a kernel by loops and vector ops";
  let description = [{
    Takes the functions that `--bufferize` outlined, and lets the generator in
    each group's schedule emit it. See `test/Codegen/Generators/generate.mlir`.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect",
    "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect",
    "::onnxcc::kernel::KernelDialect",
    "::onnxcc::runtime::RuntimeDialect"
  ];
}

#endif // ONNXCC_CODEGEN_GENERATORS_PASSES_TD
