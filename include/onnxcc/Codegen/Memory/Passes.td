//===- Passes.td - From tensors to planned buffers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_MEMORY_PASSES_TD
#define ONNXCC_CODEGEN_MEMORY_PASSES_TD

include "mlir/Pass/PassBase.td"

def HoistSizes : Pass<"hoist-sizes", "::mlir::ModuleOp"> {
  let summary = "Compute and check first what depends only on input shapes";
  let description = [{
    A buffer can be planned, or written in place, only if its size is known
    before it is needed. See `test/Codegen/Memory/hoist-sizes.mlir`.
  }];
}

def Bufferize : Pass<"bufferize", "::mlir::ModuleOp"> {
  let summary = "Give tensors storage and turn kernels into calls";
  let description = [{
    Each tensor becomes a strided view of an input, an output, weights or a
    block from `runtime.allocate`. Reshapes and slices only change the view, and
    a kernel writes straight into the concatenation, padding or output that
    uses its result. Each chain, group and `kernel.loops` becomes a function,
    and equal functions are merged. Two independent loops that take equally long
    become `runtime.strands`. See `test/Codegen/Memory/bufferize.mlir`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect",
    "::onnxcc::kernel::KernelDialect",
    "::onnxcc::runtime::RuntimeDialect"
  ];
}

def AddProfile : Pass<"add-profile", "::mlir::ModuleOp"> {
  let summary = "Record the time and the work of each kernel call";
  let description = [{
    Runs while kernels are still linalg, where their work can be counted. See
    `test/Codegen/Memory/add-profile.mlir`.
  }];
}

def PlanMemory : Pass<"plan-memory", "::mlir::ModuleOp"> {
  let summary = "Move allocations into one arena, by liveness";
  let description = [{
    Blocks whose size depends on data, and those that control flow carries,
    stay outside the arena. See `test/Codegen/Memory/plan-memory.mlir`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

#endif // ONNXCC_CODEGEN_MEMORY_PASSES_TD
