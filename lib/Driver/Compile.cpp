//===- Compile.cpp - Compiles a model from file to file -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Driver/Compile.h"

#include "Info.h"
#include "Progress.h"

#include "onnxcc/Driver/Diagnostics.h"
#include "onnxcc/Driver/Registration.h"
#include "onnxcc/Support/TargetInfo.h"
#include "onnxcc/Support/Text.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <malloc.h>

using namespace mlir;
using namespace onnxcc;

/// With more weights than this, the IR is always freed before linking, which
/// holds two more copies of them.
static constexpr int64_t maxWeightBytesKept = 32 << 20;

static bool isBinary(Stage stage) { return stage >= Stage::Object; }

static std::string getOutputPath(const CompileOptions &options) {
  if (!options.output.empty())
    return options.output;
  if (!isBinary(options.emit))
    return "-";
  StringRef stem =
      options.input == "-" ? "model" : llvm::sys::path::stem(options.input);
  return (stem + (options.emit == Stage::Object ? ".o" : ".so")).str();
}

static bool isValidName(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         !name.starts_with_insensitive("onnxcc") &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

/// The last stage that `module` is known to have been through.
static Stage getStageOf(ModuleOp module) {
  if (module->hasAttr("onnxcc.outputs"))
    return Stage::Affine;
  bool hasLowered = false;
  WalkResult result = module.walk([&](Operation *op) {
    hasLowered |= !isa<ModuleOp, func::FuncOp, func::ReturnOp>(op);
    return op->getName().getDialectNamespace() == "onnx"
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  if (result.wasInterrupted())
    return Stage::Import;
  // A graph that only returns its inputs has no op to tell by.
  auto main = module.lookupSymbol<func::FuncOp>("main");
  return hasLowered || main.getResultAttr(0, "onnx.type") ? Stage::Linalg
                                                          : Stage::Import;
}

/// A file's name as Make and Ninja read it.
static std::string escapeForMake(StringRef path) {
  std::string escaped;
  for (char c : path) {
    if (c == ' ' || c == '#' || c == '$')
      escaped += c == '$' ? '$' : '\\';
    escaped += c == '\n' ? '?' : c;
  }
  return escaped;
}

namespace {
class Compilation {
public:
  Compilation(const CompileOptions &options, raw_ostream &errors);
  ~Compilation();
  LogicalResult run();

private:
  LogicalResult report(const Twine &message);
  LogicalResult check(llvm::Error error);
  CodeGenOptions getCodeOptions() const;
  LogicalResult findTargets();
  LogicalResult prepareFiles();
  LogicalResult import();
  LogicalResult runStages(Stage last, const TargetInfo &target);
  LogicalResult emitText();
  LogicalResult emitBinary();
  LogicalResult writeDepfile();

  const CompileOptions &options;
  raw_ostream &errors;
  Progress progress;
  OutputFile output;
  std::optional<BinaryWriter> binary;
  /// All that may be written.
  SmallVector<OutputFile *> files;
  /// The most demanding first.
  SmallVector<TargetInfo, 1> targets;
  /// The files that the output depends on.
  std::vector<std::string> sources;
  DefaultTimingManager timer;
  TimingScope timing;
  std::unique_ptr<MLIRContext> context;
  OwningOpRef<ModuleOp> module;
};
} // namespace

Compilation::Compilation(const CompileOptions &options, raw_ostream &errors)
    : options(options), errors(errors), progress(options.progressFile),
      output(getOutputPath(options)) {
  timer.setEnabled(options.timePasses);
  timing = timer.getRootScope();
}

Compilation::~Compilation() {
  progress.finish();
  if (!options.leakMemory)
    return;
  (void)module.release();
  llvm::BuryPointer(std::move(context));
}

LogicalResult Compilation::report(const Twine &message) {
  progress.finish();
  errors << escapeText(options.input) << ": error: " << message << '\n';
  return failure();
}

LogicalResult Compilation::check(llvm::Error error) {
  return error ? report(llvm::toString(std::move(error))) : success();
}

CodeGenOptions Compilation::getCodeOptions() const {
  CodeGenOptions code;
  code.format = options.emit == Stage::LLVM  ? CodeFormat::LLVMIR
                : options.emit == Stage::Asm ? CodeFormat::Assembly
                                             : CodeFormat::Object;
  code.name = options.name;
  code.numPrograms = std::max<size_t>(targets.size(), 1);
  code.verify = options.verifyEach;
  return code;
}

LogicalResult Compilation::findTargets() {
  SetVector<StringRef> cpus;
  for (StringRef cpu : options.cpus)
    cpus.insert(cpu.trim());
  if (cpus.empty() && !options.triple.empty())
    cpus.insert("");
  for (StringRef cpu : cpus)
    if (failed(check(TargetInfo::get(options.triple, cpu)
                         .moveInto(targets.emplace_back()))))
      return failure();
  llvm::stable_sort(targets, [](const TargetInfo &a, const TargetInfo &b) {
    return std::pair(a.vectorBytes, a.getRequiredFeatures().size()) >
           std::pair(b.vectorBytes, b.getRequiredFeatures().size());
  });
  if (targets.size() < 2 || options.checkOnly || options.infoOnly)
    return success();
  if (!isBinary(options.emit) && options.emit >= Stage::Affine)
    return report("--cpu names several, but text is printed for one");
  if (isBinary(options.emit) && options.input == "-")
    return report("the model is read once for each CPU, so it must be a file");
  return success();
}

/// Finds what it can before the user has waited for a compile.
LogicalResult Compilation::prepareFiles() {
  files = {&output};
  if (isBinary(options.emit)) {
    binary.emplace(output, options.emit == Stage::Library, options.weights,
                   getCodeOptions(), [this](llvm::Error error) {
                     return check(std::move(error));
                   });
    llvm::append_range(files, binary->getCompanions());
  }
  for (OutputFile *file : files) {
    StringRef path = file->getDestination();
    if (file != &output && path == output.getDestination())
      return report("the output " + quote(path) + " has the name that its " +
                    (path.ends_with(".h") ? "header" : "weights file") +
                    " needs");
    if (binary && file->isWrittenInPlace())
      return report("cannot write " + quote(path) +
                    ": expected the name of a regular file");
    if (failed(check(file->create())))
      return failure();
  }
  return success();
}

/// Starts afresh: the stages take the weights of a module for their own.
LogicalResult Compilation::import() {
  progress.show("reading the model");
  TimingScope step = timing.nest("Import");
  module = nullptr;
  DialectRegistry registry;
  registerDialects(registry);
  context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    progress.finish();
    printDiagnostic(diagnostic, options.input, errors);
  });
  module = importModel(options.input, *context, options.import);
  if (!module)
    return failure();
  countOperators(*module);
  if (targets.empty())
    targets.push_back(TargetInfo::of(*module));

  sources = options.import.opLibraries;
  sources.push_back(options.input);
  for (const auto &[key, value] : getProperties(*module)) {
    SmallString<128> path = llvm::sys::path::parent_path(options.input);
    llvm::sys::path::append(path, value);
    if (key == externalDataKey)
      sources.emplace_back(path);
  }
  for (const std::string &source : sources)
    for (OutputFile *file : files)
      if (!file->isWrittenInPlace() &&
          llvm::sys::fs::equivalent(file->getDestination(), source))
        return report("the output " + quote(file->getDestination()) +
                      " would replace the model");
  return success();
}

LogicalResult Compilation::runStages(Stage last, const TargetInfo &target) {
  Stage done = getStageOf(*module);
  if (last < done && !options.checkOnly)
    return report("the input is already past the stage that --emit names");
  // Until kernels are chosen, the IR is the same for every CPU.
  if (last >= Stage::Affine)
    target.attachTo(*module);

  PipelineOptions pipeline = options.pipeline;
  pipeline.bf16 &= target.has("avx512bf16");
  auto run = [&](Stage stage, StringRef doing, auto add) {
    if (stage <= done || stage > last)
      return true;
    progress.show(doing);
    PassManager pm(context.get());
    pm.enableVerifier(options.verifyEach);
    pm.enableTiming(timing);
    add(pm);
    return succeeded(pm.run(*module));
  };
  return success(
      run(Stage::Onnx, "legalizing operators", addOnnxStage) &&
      run(Stage::Linalg, "lowering and folding",
          [&](PassManager &pm) { addLinalgStage(pm, pipeline); }) &&
      run(Stage::Affine, "fusing and packing",
          [&](PassManager &pm) { addAffineStage(pm, options.pipeline); }) &&
      run(Stage::LLVM, "lowering to LLVM",
          [&](PassManager &pm) { addLLVMStage(pm, options.pipeline); }));
}

LogicalResult Compilation::emitText() {
  if (failed(runStages(options.emit, targets.front())))
    return failure();
  progress.finish();
  if (options.emit >= Stage::LLVM) {
    SmallString<0> code;
    llvm::raw_svector_ostream stream(code);
    if (failed(printCode(*module, getCodeOptions(), timing, stream)))
      return failure();
    return check(output.write([&](raw_ostream &os) { os << code; }));
  }
  TimingScope step = timing.nest("Print");
  OpPrintingFlags flags;
  if (options.elideWeights)
    flags.elideLargeElementsAttrs(64).elideLargeResourceString(0);
  else
    flags.enableDebugInfo();
  return check(
      output.write([&](raw_ostream &os) { module->print(os, flags); }));
}

LogicalResult Compilation::emitBinary() {
  for (auto [index, target] : llvm::enumerate(targets)) {
    if ((index > 0 && failed(import())) ||
        failed(runStages(options.emit, target)))
      return failure();
    progress.show("generating code for " + escapeText(target.cpu));
    if (failed(binary->addProgram(*module, timing)))
      return failure();
  }
  progress.show("linking");
  TimingScope step = timing.nest("Link");
  if (binary->getLinkedWeightBytes() > maxWeightBytesKept) {
    module = nullptr;
    context.reset();
    malloc_trim(0);
  }
  return binary->link();
}

LogicalResult Compilation::writeDepfile() {
  if (options.depfile.empty())
    return success();
  OutputFile depfile(options.depfile);
  if (failed(check(depfile.write([&](raw_ostream &os) {
        os << escapeForMake(output.getDestination()) << ": "
           << llvm::join(llvm::map_range(sources, escapeForMake), " ") << '\n';
      }))))
    return failure();
  return check(depfile.commit());
}

LogicalResult Compilation::run() {
  if (!isValidName(options.name))
    return report("--name is " + quote(options.name) +
                  ", expected a C identifier that does not start with onnxcc");
  bool writes = !options.checkOnly && !options.infoOnly;
  if (failed(findTargets()) || (writes && failed(prepareFiles())) ||
      failed(import()))
    return failure();
  if (options.infoOnly) {
    progress.finish();
    printInfo(*module, targets, llvm::outs());
    llvm::outs().flush();
  }
  if (!writes)
    return options.checkOnly ? runStages(Stage::Onnx, targets.front())
                             : success();
  if (failed(binary ? emitBinary() : emitText()) || failed(writeDepfile()))
    return failure();
  return binary ? binary->commit() : check(output.commit());
}

LogicalResult onnxcc::compile(const CompileOptions &options,
                              raw_ostream &errors) {
  return Compilation(options, errors).run();
}
