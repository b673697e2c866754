//===- Optimize.cpp - Which of LLVM's passes run --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Optimize.h"
#include "Web/Instructions.h"

#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/LoopStrengthReduce.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace onnxcc;

/// Kernels arrive tiled, unrolled and vectorized, so LLVM has only to tidy up
/// their address arithmetic.
static constexpr llvm::StringLiteral functionPipeline =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,early-cse,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce";

/// Takes linear time, and removes the memrefs' descriptors, for which LLVM's
/// fast instruction selector would call the slow one.
static constexpr llvm::StringLiteral leastPipeline = "instsimplify,dce";

/// A sequential algorithm arrives as scalar loops, some of which are
/// independent.
static constexpr llvm::StringLiteral
    sequentialPrefix = "onnxcc.loops_",
    sequentialPipeline = "loop(indvars),loop-vectorize,instcombine<no-verify-"
                         "fixpoint>,simplifycfg";

namespace {
/// Strength reduction, for the loops that repay its time: those that hold
/// neither another loop nor a call.
struct ReduceInnerLoops : llvm::PassInfoMixin<ReduceInnerLoops> {
  llvm::PreservedAnalyses run(llvm::Loop &loop,
                              llvm::LoopAnalysisManager &analyses,
                              llvm::LoopStandardAnalysisResults &results,
                              llvm::LPMUpdater &updater) {
    auto hasCall = [](llvm::BasicBlock *block) {
      return llvm::any_of(*block, [](llvm::Instruction &instruction) {
        auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        return call && !call->isInlineAsm() &&
               !llvm::isa<llvm::IntrinsicInst>(call);
      });
    };
    if (!loop.isInnermost() || llvm::any_of(loop.blocks(), hasCall))
      return llvm::PreservedAnalyses::all();
    return llvm::LoopStrengthReducePass().run(loop, analyses, results, updater);
  }
};
} // namespace

void onnxcc::optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  // Function passes reach the module's analyses through a cached proxy.
  modules.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module);

  llvm::FunctionPassManager passes, least, sequential;
  llvm::cantFail(builder.parsePassPipeline(least, leastPipeline));
  llvm::cantFail(builder.parsePassPipeline(sequential, sequentialPipeline));
  llvm::cantFail(builder.parsePassPipeline(passes, functionPipeline));
  llvm::FunctionPassManager last;
  if (machine.getTargetTriple().isX86())
    last.addPass(llvm::createFunctionToLoopPassAdaptor(ReduceInnerLoops()));
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    (function.hasOptNone() ? least : passes).run(function, functions);
    if (function.getName().starts_with(sequentialPrefix))
      sequential.run(function, functions);
    if (!function.hasOptNone())
      last.run(function, functions);
    if (machine.getTargetTriple().isWasm())
      prepareForWebAssembly(function);
    functions.clear(function, function.getName());
  }
}

void onnxcc::splitIntoParts(llvm::Function &function) {
  // Each move costs as much as the function is long, so parts are split again.
  constexpr size_t mostInstructions = 12000, numParts = 6;
  size_t total = function.getInstructionCount();
  if (total <= mostInstructions)
    return;
  std::vector<std::vector<llvm::BasicBlock *>> runs(1);
  size_t size = 0;
  for (llvm::BasicBlock &block : llvm::drop_begin(function)) {
    if (llvm::isa<llvm::ReturnInst>(block.getTerminator())) {
      // Every call's status comes here.
      while (auto *phi = llvm::dyn_cast<llvm::PHINode>(&block.front()))
        llvm::DemotePHIToStack(phi);
      continue;
    }
    runs.back().push_back(&block);
    size += block.size();
    if (size > total / numParts * runs.size())
      runs.emplace_back();
  }
  runs.pop_back();
  // A WebAssembly function has at most 1,000 parameters.
  bool aggregates = function.getParent()->getTargetTriple().isWasm();
  llvm::CodeExtractorAnalysisCache cache(function);
  for (const std::vector<llvm::BasicBlock *> &run : runs)
    if (llvm::Function *part = llvm::CodeExtractor(run, nullptr, aggregates)
                                   .extractCodeRegion(cache);
        part && part->getInstructionCount() < total / 2)
      splitIntoParts(*part);
}

namespace {
struct X86Passes : llvm::legacy::PassManager {
  void add(llvm::Pass *pass) override {
    // `ReduceInnerLoops` has done the work of these.
    if (const llvm::PassInfo *info = pass->lookupPassInfo(pass->getPassID());
        info && llvm::is_contained({"canon-freeze", "loop-reduce"},
                                   info->getPassArgument())) {
      delete pass;
      return;
    }
    // The core reorders a kernel's instructions as well as these would.
    if (pass->getPassID() == &llvm::TargetPassConfig::ID) {
      auto *config = static_cast<llvm::TargetPassConfig *>(pass);
      config->disablePass(&llvm::MachineCombinerID);
      config->disablePass(&llvm::PostRASchedulerID);
    }
    PassManager::add(pass);
  }
};
} // namespace

std::unique_ptr<llvm::legacy::PassManager>
onnxcc::createMachinePasses(const llvm::Triple &triple) {
  if (triple.isWasm())
    return createWebAssemblyPasses();
  if (triple.isX86())
    return std::make_unique<X86Passes>();
  return std::make_unique<llvm::legacy::PassManager>();
}
