//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Output/CodeGen.h"

#include "Backend.h"
#include "Description.h"
#include "Partition.h"
#include "Web/Instructions.h"

#include "onnxcc/Codegen/Machine/DotProducts.h"
#include "onnxcc/Codegen/ToLLVM/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm-c/Target.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace onnxcc;

/// Kernels arrive tiled, unrolled and vectorized, so LLVM has only to tidy up
/// their address arithmetic.
static constexpr llvm::StringLiteral functionPipeline =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,simplifycfg,adce";

/// A sequential algorithm arrives as scalar loops, some of which are
/// independent.
static constexpr llvm::StringLiteral
    sequentialPrefix = "onnxcc.loops_",
    sequentialPipeline = "loop(indvars),loop-vectorize,instcombine<no-verify-"
                         "fixpoint>,simplifycfg";

/// An entry function with more instructions than this is not optimized. It is a
/// list of calls that gains nothing, and LLVM would take more than linear time.
static constexpr unsigned maxOptimizedEntrySize = 2000;

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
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

  llvm::FunctionPassManager passes, sequential;
  llvm::cantFail(builder.parsePassPipeline(sequential, sequentialPipeline));
  llvm::cantFail(builder.parsePassPipeline(passes, functionPipeline));
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (!function.hasOptNone())
      passes.run(function, functions);
    if (function.getName().starts_with(sequentialPrefix))
      sequential.run(function, functions);
    if (machine.getTargetTriple().isWasm())
      prepareForWebAssembly(function);
    functions.clear(function, function.getName());
  }
}

/// Moves runs of blocks into functions of their own, since register allocation
/// is quadratic in a function's calls. A run that a branch enters stays.
static void splitIntoParts(llvm::Function &function) {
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

static std::unique_ptr<llvm::Module>
translate(mlir::ModuleOp module, llvm::LLVMContext &context,
          const llvm::TargetMachine &machine, bool verify) {
  using mlir::LLVM::LLVMDialect;
  mlir::MLIRContext *source = module.getContext();
  mlir::registerBuiltinDialectTranslation(*source);
  mlir::registerLLVMDialectTranslation(*source);
  module->setAttr(
      LLVMDialect::getDataLayoutAttrName(),
      mlir::StringAttr::get(
          source, machine.createDataLayout().getStringRepresentation()));
  module->setAttr(
      LLVMDialect::getTargetTripleAttrName(),
      mlir::StringAttr::get(source, machine.getTargetTriple().str()));
  return mlir::translateModuleToLLVMIR(module, context, "model", !verify);
}

static llvm::SmallString<0> compile(llvm::Module &module,
                                    llvm::TargetMachine &machine,
                                    const CodeGenOptions &options) {
  optimize(module, machine);
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream os(code);
  if (options.format == CodeFormat::LLVMIR) {
    os << module;
    return code;
  }
  std::unique_ptr<llvm::legacy::PassManager> passes =
      machine.getTargetTriple().isWasm()
          ? createWebAssemblyPasses()
          : std::make_unique<llvm::legacy::PassManager>();
  [[maybe_unused]] bool isUnsupported =
      machine.addPassesToEmitFile(*passes, os, nullptr,
                                  options.format == CodeFormat::Assembly
                                      ? llvm::CodeGenFileType::AssemblyFile
                                      : llvm::CodeGenFileType::ObjectFile,
                                  !options.verify);
  assert(!isUnsupported && "our targets have both formats");
  passes->run(module);
  return code;
}

static Codes compileParts(const Partition &parts, const Backend &backend,
                          const CodeGenOptions &options) {
  Codes codes(parts.size());
  llvm::DefaultThreadPool threads;
  for (size_t part = 0; part < parts.size(); ++part)
    threads.async([&, part] {
      llvm::LLVMContext context;
      codes[part] = compile(*parts.load(part, context),
                            *backend.createMachine(), options);
    });
  threads.wait();
  return codes;
}

llvm::FailureOr<Codes> onnxcc::generateCode(mlir::ModuleOp module,
                                            const Signature &signature,
                                            const CodeGenOptions &options,
                                            mlir::TimingScope &timing) {
  mlir::TimingScope step = timing.nest("Translate to LLVM IR");
  TargetInfo target = TargetInfo::of(module);
  Backend backend(target, module);
  std::unique_ptr<llvm::TargetMachine> machine = backend.createMachine();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code =
      translate(module, context, *machine, options.verify);
  if (!code)
    return llvm::failure();
  llvm::Function *entry = code->getFunction(to_llvm::entryName);
  if (!entry || entry->isDeclaration())
    return mlir::emitError(module.getLoc(), "expected a function @main");
  for (llvm::Function &function : *code) {
    // LLVM would abort on an instruction that it cannot select.
    if (function.isTargetIntrinsic() &&
        !DotProduct::find(target, function.getName()) &&
        !(target.hasScaling() && function.getName() == TargetInfo::scaling))
      return mlir::emitError(module.getLoc())
             << function.getName() << " is not supported on " << target.cpu;
    backend.setAttributes(function);
  }
  if (entry->getInstructionCount() > maxOptimizedEntrySize)
    entry->addFnAttr(llvm::Attribute::OptimizeNone);
  splitIntoParts(*entry);
  addDescription(*entry, signature, backend, options);

  step.stop();
  step = timing.nest("Optimize, and generate code");
  if (options.format == CodeFormat::Object) {
    // Each program of a library has the same kernels' names.
    unsigned program = 2 * options.program + options.isGeneral;
    Partition parts(*code, program == 0 ? "" : "." + std::to_string(program));
    if (parts.size() > 1) {
      code.reset();
      return compileParts(parts, backend, options);
    }
  }
  return Codes{compile(*code, *machine, options)};
}
