//===- Registration.cpp - Dialects and passes for the tools ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Driver/Registration.h"
#include "onnxcc/Dialect/Module/Module.h"

#include "onnxcc/Codegen/Generators/Generator.h"
#include "onnxcc/Codegen/Generators/Passes.h"
#include "onnxcc/Codegen/Memory/Passes.h"
#include "onnxcc/Codegen/Schedule/Passes.h"
#include "onnxcc/Codegen/ToLLVM/Passes.h"
#include "onnxcc/Dialect/Kernel/Kernel.h"
#include "onnxcc/Dialect/ONNX/ONNX.h"
#include "onnxcc/Dialect/Runtime/Runtime.h"
#include "onnxcc/Driver/Pipeline.h"
#include "onnxcc/Frontend/Legalize/Passes.h"
#include "onnxcc/Frontend/Shapes/Verifier.h"
#include "onnxcc/Frontend/ToLinalg/Passes.h"
#include "onnxcc/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace onnxcc;

void onnxcc::registerDialects(DialectRegistry &registry) {
  registry.insert<ModuleDialect, kernel::KernelDialect, runtime::RuntimeDialect,
                  onnx::ONNXDialect>();
  registry
      .insert<affine::AffineDialect, arith::ArithDialect,
              bufferization::BufferizationDialect, cf::ControlFlowDialect,
              func::FuncDialect, linalg::LinalgDialect, LLVM::LLVMDialect,
              math::MathDialect, memref::MemRefDialect, scf::SCFDialect,
              tensor::TensorDialect, ub::UBDialect, vector::VectorDialect>();
  registerScheduleVerifier(registry);
  registerShapeVerifier(registry);
}

namespace {
struct StageOptions : PassPipelineOptions<StageOptions> {
  Option<bool> optimize{*this, "optimize", llvm::cl::init(true),
                        llvm::cl::desc("Set to false for plain loops")};
};
} // namespace

static void registerStage(StringRef name, StringRef description,
                          void (*add)(OpPassManager &,
                                      const PipelineOptions &)) {
  PassPipelineRegistration<StageOptions>(
      name, description, [add](OpPassManager &pm, const StageOptions &options) {
        add(pm, PipelineOptions{options.optimize});
      });
}

void onnxcc::registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  registerSymbolDCEPass();
  registerTransformsPasses();
  registerSchedulePasses();
  registerMemoryPasses();
  registerGeneratorsPasses();
  legalize::registerLegalizePasses();
  to_linalg::registerToLinalgPasses();
  to_llvm::registerToLLVMPasses();

  registerStage("onnx-stage", "Legalize and verify imported nodes",
                addOnnxStage);
  registerStage("linalg-stage", "Lower ONNX ops to linalg", addLinalgStage);
  // Text may have been through other tools.
  registerStage("schedule-stage", "Fuse linalg ops, and choose their loops",
                [](OpPassManager &pm, const PipelineOptions &options) {
                  pm.addPass(createNormalizeLinalg());
                  addScheduleStage(pm, options);
                });
  registerStage("kernel-stage", "Emit the scheduled loops over planned memory",
                addKernelStage);
  registerStage("affine-stage", "Run the schedule stage and the kernel stage",
                [](OpPassManager &pm, const PipelineOptions &options) {
                  pm.addPass(createNormalizeLinalg());
                  addScheduleStage(pm, options);
                  addKernelStage(pm, options);
                });
  registerStage("llvm-stage", "Lower kernels to the LLVM dialect",
                addLLVMStage);
}
