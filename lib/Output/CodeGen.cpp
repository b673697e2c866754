//===- CodeGen.cpp - From the LLVM dialect to machine code ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Output/CodeGen.h"

#include "Backend.h"
#include "Description.h"
#include "Optimize.h"
#include "Partition.h"

#include "onnxcc/Codegen/Machine/DotProducts.h"
#include "onnxcc/Codegen/ToLLVM/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"

#include "llvm/IR/Module.h"

using namespace mlir;
using namespace onnxcc;

namespace {
/// How much of LLVM's work a function repays.
enum class Effort {
  /// A long entry function is a list of calls, for which LLVM would take more
  /// than linear time.
  None,
  /// A function that computes some sizes and starts tasks.
  TidyIR,
  Full
};

/// What the code generator must know of a function beforehand.
struct Survey {
  Survey() = default;
  Survey(LLVM::LLVMFuncOp function, const TargetInfo &target);

  size_t size = 0;
  Effort effort = Effort::Full;
  llvm::SmallSetVector<StringRef, 2> intrinsics;
};

class CodeGenerator {
public:
  CodeGenerator(ModuleOp module, const Signature &signature,
                const CodeGenOptions &options);
  FailureOr<Codes> run();

private:
  std::unique_ptr<llvm::Module> translate(ModuleOp part,
                                          llvm::LLVMContext &context,
                                          const llvm::TargetMachine &machine);
  void shareFunctions(llvm::Module &code) const;
  LogicalResult compile(ModuleOp part, bool isPlain,
                        llvm::SmallString<0> &result);

  ModuleOp module;
  const Signature &signature;
  const CodeGenOptions &options;
  TargetInfo target;
  /// Of each function that the module defines.
  llvm::StringMap<Survey> surveys;
  Backend backend;
};
} // namespace

Survey::Survey(LLVM::LLVMFuncOp function, const TargetInfo &target) {
  constexpr size_t longEntry = 3000;
  bool dispatches =
      function.getNumResults() != 0 && !target.is(Architecture::WebAssembly);
  DenseSet<Block *> seen;
  for (Block &block : function) {
    seen.insert(&block);
    for (Block *next : block.getSuccessors())
      dispatches &= !seen.contains(next);
    for (Operation &op : block) {
      dispatches &= llvm::none_of(op.getResultTypes(),
                                  llvm::IsaPred<FloatType, VectorType>);
      if (auto call = dyn_cast<LLVM::CallIntrinsicOp>(op))
        intrinsics.insert(call.getIntrin());
      ++size;
    }
  }
  if (function.getName() == to_llvm::entryName)
    effort = size > longEntry ? Effort::None : Effort::Full;
  else if (dispatches)
    effort = Effort::TidyIR;
}

static llvm::StringMap<Survey> surveyFunctions(ModuleOp module,
                                               const TargetInfo &target) {
  llvm::StringMap<Survey> surveys;
  SmallVector<std::pair<LLVM::LLVMFuncOp, Survey *>> functions;
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    if (!function.isExternal())
      functions.emplace_back(function, &surveys[function.getName()]);
  parallelForEach(module.getContext(), functions, [&](const auto &function) {
    *function.second = Survey(function.first, target);
  });
  return surveys;
}

static SmallVector<StringRef>
listIntrinsics(const llvm::StringMap<Survey> &surveys) {
  SmallVector<StringRef> names;
  for (const auto &survey : surveys)
    llvm::append_range(names, survey.second.intrinsics);
  return names;
}

CodeGenerator::CodeGenerator(ModuleOp module, const Signature &signature,
                             const CodeGenOptions &options)
    : module(module), signature(signature), options(options),
      target(TargetInfo::of(module)), surveys(surveyFunctions(module, target)),
      backend(target, listIntrinsics(surveys)) {
  registerBuiltinDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
}

std::unique_ptr<llvm::Module>
CodeGenerator::translate(ModuleOp part, llvm::LLVMContext &context,
                         const llvm::TargetMachine &machine) {
  Builder b(part);
  part->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      b.getStringAttr(machine.createDataLayout().getStringRepresentation()));
  part->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                b.getStringAttr(machine.getTargetTriple().str()));
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(part, context, "model", !options.verify);
  if (!code)
    return nullptr;
  for (llvm::Function &function : *code) {
    // LLVM would abort on an instruction that it cannot select.
    if (function.isTargetIntrinsic() &&
        !DotProduct::find(target, function.getName()) &&
        !(target.hasScaling() && function.getName() == TargetInfo::scaling)) {
      emitError(module.getLoc())
          << function.getName() << " is not supported on " << target.cpu;
      return nullptr;
    }
    backend.setAttributes(function);
  }
  if (llvm::Function *entry = code->getFunction(to_llvm::entryName);
      entry && !entry->isDeclaration()) {
    if (surveys.at(to_llvm::entryName).effort == Effort::None)
      entry->addFnAttr(llvm::Attribute::OptimizeNone);
    splitIntoParts(*entry);
    addDescription(*entry, signature, backend, options);
  }
  return code;
}

/// Lets parts call each other's functions.
void CodeGenerator::shareFunctions(llvm::Module &code) const {
  // Each program of a library has the same kernels' names.
  unsigned program = 2 * options.program + options.isGeneral;
  for (llvm::Function &function : code) {
    if (!surveys.contains(function.getName()))
      continue;
    if (program != 0)
      function.setName(function.getName() + "." + Twine(program));
    function.setLinkage(llvm::GlobalValue::ExternalLinkage);
    function.setVisibility(llvm::GlobalValue::HiddenVisibility);
  }
}

LogicalResult CodeGenerator::compile(ModuleOp part, bool isPlain,
                                     llvm::SmallString<0> &result) {
  std::unique_ptr<llvm::TargetMachine> machine = backend.createMachine();
  if (isPlain && !target.is(Architecture::WebAssembly))
    machine->setOptLevel(llvm::CodeGenOptLevel::None);
  llvm::LLVMContext context;
  context.setDiscardValueNames(options.format == CodeFormat::Object);
  std::unique_ptr<llvm::Module> code = translate(part, context, *machine);
  if (!code)
    return failure();
  optimize(*code, *machine);
  if (part != module)
    shareFunctions(*code);

  llvm::raw_svector_ostream os(result);
  if (options.format == CodeFormat::LLVMIR) {
    os << *code;
    return success();
  }
  std::unique_ptr<llvm::legacy::PassManager> passes =
      createMachinePasses(machine->getTargetTriple());
  [[maybe_unused]] bool isUnsupported =
      machine->addPassesToEmitFile(*passes, os, nullptr,
                                   options.format == CodeFormat::Assembly
                                       ? llvm::CodeGenFileType::AssemblyFile
                                       : llvm::CodeGenFileType::ObjectFile,
                                   !options.verify);
  assert(!isUnsupported && "our targets have both formats");
  passes->run(*code);
  return success();
}

FailureOr<Codes> CodeGenerator::run() {
  if (!surveys.contains(to_llvm::entryName))
    return emitError(module.getLoc(), "expected a function @main");
  std::vector<Part> parts;
  if (options.format == CodeFormat::Object)
    parts = partition(module, [&](StringRef name) {
      const Survey &survey = surveys.at(name);
      return Load{survey.size, survey.effort != Effort::Full};
    });
  Codes codes(std::max<size_t>(parts.size(), 1));
  if (parts.empty()) {
    if (failed(compile(module, /*isPlain=*/false, codes.front())))
      return failure();
    return codes;
  }
  module.getContext()->enableMultithreading();
  if (failed(failableParallelForEachN(
          module.getContext(), 0, parts.size(), [&](size_t i) {
            OwningOpRef<ModuleOp> part = std::move(parts[i].module);
            return compile(*part, parts[i].isPlain, codes[i]);
          })))
    return failure();
  return codes;
}

FailureOr<Codes> onnxcc::generateCode(ModuleOp module,
                                      const Signature &signature,
                                      const CodeGenOptions &options,
                                      TimingScope &timing) {
  TimingScope step = timing.nest("Optimize, and generate code");
  return CodeGenerator(module, signature, options).run();
}
