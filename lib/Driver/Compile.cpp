//===- Compile.cpp - Compiles a model from file to file -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Driver/Compile.h"
#include "onnxcc/Transforms/Passes.h"

#include "Choices.h"
#include "Destination.h"
#include "General.h"
#include "Info.h"
#include "Progress.h"

#include "onnxcc/Codegen/Machine/TargetInfo.h"
#include "onnxcc/Dialect/Module/Module.h"
#include "onnxcc/Driver/Diagnostics.h"
#include "onnxcc/Driver/Registration.h"
#include "onnxcc/Frontend/Legalize/Payload.h"
#include "onnxcc/Support/Text.h"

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

/// Whether a module repays starting threads.
static bool isLarge(ModuleOp module) {
  constexpr int64_t fewestOps = 500;
  int64_t count = 0;
  return module
      .walk([&](Operation *) {
        return ++count < fewestOps ? WalkResult::advance()
                                   : WalkResult::interrupt();
      })
      .wasInterrupted();
}

static const Platform &getPlatform(const CompileOptions &options) {
  return llvm::cantFail(Platform::find(options.triple));
}

static std::string getOutputPath(const CompileOptions &options) {
  if (!options.output.empty())
    return options.output;
  if (!isBinary(options.emit))
    return "-";
  StringRef stem =
      options.input == "-" ? "model" : llvm::sys::path::stem(options.input);
  return (stem + (options.emit == Stage::Object
                      ? ".o"
                      : getPlatform(options).getExtension()))
      .str();
}

static bool isValidName(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         !name.starts_with_insensitive("onnxcc") &&
         llvm::all_of(name,
                      [](char c) { return llvm::isAlnum(c) || c == '_'; });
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
  LogicalResult prepareFiles();
  LogicalResult import();
  LogicalResult runStages(Stage last, const TargetInfo &target,
                          Stage first = Stage::Onnx);
  LogicalResult emitText();
  LogicalResult addPrograms(const TargetInfo &target);
  LogicalResult emitBinary();
  LogicalResult writeSources();

  const CompileOptions &options;
  raw_ostream &errors;
  Progress progress;
  OutputFile output;
  std::optional<BinaryWriter> binary;
  std::optional<OutputFile> depfile, sourceListFile;
  /// All that may be written.
  SmallVector<OutputFile *> files;
  /// The most demanding first.
  SmallVector<TargetInfo, 1> targets;
  /// The files that the output depends on.
  std::vector<std::string> sources;
  /// The same, as `CompileOptions::sourceList` describes.
  std::string sourceList;
  PipelineOptions pipeline;
  /// The last stage that the input has been through.
  Stage done = Stage::Import;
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
  code.numPrograms = std::max<size_t>(getCPUs(options).size(), 1);
  code.verify = options.verifyEach;
  return code;
}

/// Finds what it can before the user has waited for a compile.
LogicalResult Compilation::prepareFiles() {
  files = {&output};
  if (isBinary(options.emit)) {
    binary.emplace(
        output, getPlatform(options), getBinaryKind(options), options.weights,
        getCodeOptions(),
        [this](llvm::Error error) { return check(std::move(error)); });
    llvm::append_range(files, binary->getCompanions());
  }
  for (OutputFile *file : files) {
    StringRef path = file->getDestination();
    if (file != &output && path == output.getDestination())
      return report("the output " + quote(path) + " has the name that its " +
                    (path.ends_with(".h")         ? "header"
                     : path.ends_with(".weights") ? "weights file"
                                                  : "companion") +
                    " needs");
    if (binary && file->isWrittenInPlace())
      return report("cannot write " + quote(path) +
                    ": expected the name of a regular file");
    if (failed(check(file->create())))
      return failure();
  }
  if (!options.depfile.empty())
    files.push_back(&depfile.emplace(options.depfile));
  if (!options.sourceList.empty())
    files.push_back(&sourceListFile.emplace(options.sourceList));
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
  context->loadDialect<ModuleDialect>();
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    progress.finish();
    printDiagnostic(diagnostic, options.input, errors);
  });
  sources = options.optionFiles;
  llvm::append_range(sources, options.import.opLibraries);
  sources.push_back(options.input);
  sourceList.clear();
  auto list = [&](StringRef kind, StringRef path) {
    sourceList += kind.str() + '\0' + path.str() + '\0';
  };
  for (StringRef source : ArrayRef(sources).drop_back())
    list("file", source);
  ImportOptions import = options.import;
  import.noteData = [&](StringRef owner, StringRef location) {
    SmallString<128> path = llvm::sys::path::parent_path(owner);
    llvm::sys::path::append(path, location);
    sources.emplace_back(path);
    if (owner == options.input && import.dataFolder.empty())
      list("data", location);
    else
      list("file", path);
  };
  module = importModel(options.input, *context, import, payload::reader);
  if (!module)
    return failure();
  countOperators(*module);
  // The importer leaves only upstream's linalg without a stage.
  done = getStage(*module).value_or(Stage::Linalg);
  if ((targets.empty() &&
       failed(
           check(chooseTargets(options, *module, done).moveInto(targets)))) ||
      failed(check(choosePipeline(options, *module, done).moveInto(pipeline))))
    return failure();
  if (done == Stage::Linalg) {
    PassManager pm(context.get());
    pm.addPass(createNormalizeLinalg());
    if (failed(pm.run(*module)))
      return failure();
  }

  for (const std::string &source : sources)
    for (OutputFile *file : files)
      if (!file->isWrittenInPlace() &&
          llvm::sys::fs::equivalent(file->getDestination(), source))
        return report("the output " + quote(file->getDestination()) +
                      " would replace the model");
  return success();
}

LogicalResult Compilation::runStages(Stage last, const TargetInfo &target,
                                     Stage first) {
  if (last < done && !options.checkOnly)
    return report("the input is already past the stage that --emit names");
  // Unless the user names one, the CPU stays open until kernels are chosen.
  if (last >= Stage::Schedule || !options.cpus.empty() ||
      !options.triple.empty())
    target.attachTo(*module);

  pipeline.explain = options.explain && !pipeline.general;
  pipeline.guessRanks = options.guessRanks;
  pipeline.done = done;
  if (options.explain && done >= Stage::Affine)
    return report(
        "--explain comes too late: the input is past the affine stage");
  if (pipeline.explain && last >= Stage::Affine && targets.size() > 1)
    llvm::outs() << "For " << escapeText(target.cpu) << ":\n";
  PipelineOptions lowering = pipeline;
  lowering.bf16 &= target.has("avx512bf16");
  auto run = [&](Stage stage, StringRef doing, auto add) {
    // The onnx stage runs again, since the inputs may have new sizes.
    if ((stage <= done && done != Stage::Onnx) || stage < first || stage > last)
      return true;
    progress.show(doing);
    // The earlier stages are sweeps, which locks would only slow down.
    context->enableMultithreading(stage >= Stage::Affine && isLarge(*module));
    PassManager pm(context.get());
    // Text of these stages may hold what our own passes never make.
    pm.enableVerifier(options.verifyEach || done >= Stage::Linalg);
    TimingScope scope = timing.nest(getStageName(stage));
    pm.enableTiming(scope);
    add(pm);
    return succeeded(pm.run(*module));
  };
  return success(
      run(Stage::Onnx, "legalizing operators",
          [&](PassManager &pm) { addOnnxStage(pm, pipeline); }) &&
      run(Stage::Linalg, "lowering and folding",
          [&](PassManager &pm) { addLinalgStage(pm, lowering); }) &&
      run(Stage::Schedule, "fusing and scheduling",
          [&](PassManager &pm) { addScheduleStage(pm, pipeline); }) &&
      run(Stage::Affine, "packing and generating kernels",
          [&](PassManager &pm) { addKernelStage(pm, pipeline); }) &&
      run(Stage::LLVM, "lowering to LLVM",
          [&](PassManager &pm) { addLLVMStage(pm, pipeline); }));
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

LogicalResult Compilation::addPrograms(const TargetInfo &target) {
  OwningOpRef<ModuleOp> general;
  if (done == Stage::Import)
    general = copyForGeneralProgram(*module, options.general);
  if (done <= Stage::Onnx && failed(runStages(Stage::Onnx, target)))
    return failure();
  // Each program in turn is the one that the stages work on.
  auto swapPrograms = [&] {
    std::swap(module, general);
    pipeline.general = !pipeline.general;
  };
  bool isAsked = options.general == GeneralProgram::Always;
  if (general && (isAsked || assumesUsualSizes(*module))) {
    // The model is valid without one, so only a user who asks hears why not.
    ScopedDiagnosticHandler quiet(
        context.get(), [&](Diagnostic &) { return success(!isAsked); });
    swapPrograms();
    bool isLegal = succeeded(runStages(Stage::Onnx, target));
    swapPrograms();
    if (!isLegal && isAsked)
      return failure();
    if (!isLegal)
      general = nullptr;
  } else {
    general = nullptr;
  }

  auto add = [&](bool hasGeneral) {
    if (done < Stage::Calls)
      binary->offerWeights(*module);
    if (failed(runStages(options.emit, target, Stage::Linalg)))
      return failure();
    progress.show("generating code for " + escapeText(target.cpu));
    return binary->addProgram(*module, hasGeneral, timing);
  };
  if (!general)
    return add(/*hasGeneral=*/false);
  if (failed(add(/*hasGeneral=*/true)))
    return failure();
  swapPrograms();
  return add(/*hasGeneral=*/false);
}

LogicalResult Compilation::emitBinary() {
  // The files were chosen before the input could name its target.
  const Platform &recorded = *targets.front().platform;
  if (!recorded.isLinux() && &recorded != &getPlatform(options))
    return report("the input is for " + recorded.triple +
                  "; give that as --target too");
  binary->cpus = llvm::join(
      llvm::map_range(targets, [](const TargetInfo &x) { return x.cpu; }), ",");
  for (auto [index, target] : llvm::enumerate(targets))
    if ((index > 0 && failed(import())) || failed(addPrograms(target)))
      return failure();
  progress.show("linking");
  TimingScope step = timing.nest("Link");
  if (binary->getLinkedWeightBytes() > maxWeightBytesKept) {
    module = nullptr;
    context.reset();
    malloc_trim(0);
  }
  return binary->link();
}

LogicalResult Compilation::writeSources() {
  auto write = [&](std::optional<OutputFile> &file, const Twine &text) {
    return !file || (succeeded(check(
                         file->write([&](raw_ostream &os) { os << text; }))) &&
                     succeeded(check(file->commit())));
  };
  return success(
      write(depfile,
            escapeForMake(output.getDestination()) + ": " +
                llvm::join(llvm::map_range(sources, escapeForMake), " ") +
                "\n") &&
      write(sourceListFile, sourceList));
}

LogicalResult Compilation::run() {
  if (!isValidName(options.name))
    return report("--name is " + quote(options.name) +
                  ", expected a C identifier that does not start with onnxcc");
  if (options.explain &&
      (options.checkOnly || options.infoOnly || options.emit < Stage::Affine ||
       (options.output.empty() && options.emit != Stage::Library)))
    return report("--explain needs kernels, and the standard output: give it "
                  "alone, or with -o and an --emit from affine on");
  bool explainsOnly = options.explain && options.output.empty();
  bool writes = !options.checkOnly && !options.infoOnly && !explainsOnly;
  if ((writes &&
       (failed(check(checkEmitted(options))) || failed(prepareFiles()))) ||
      failed(import()))
    return failure();
  if (options.infoOnly) {
    if (done >= Stage::Buffers)
      return report("--info comes too late: the input has buffers");
    progress.finish();
    printInfo(*module, targets, llvm::outs());
    llvm::outs().flush();
  }
  if (explainsOnly)
    for (auto [index, target] : llvm::enumerate(targets))
      if ((index > 0 && failed(import())) ||
          failed(runStages(Stage::Affine, target)))
        return failure();
  if (!writes)
    return options.checkOnly ? runStages(Stage::Onnx, targets.front())
                             : success();
  if (failed(binary ? emitBinary() : emitText()) || failed(writeSources()))
    return failure();
  return binary ? binary->commit() : check(output.commit());
}

LogicalResult onnxcc::compile(const CompileOptions &given,
                              raw_ostream &errors) {
  CompileOptions options = given;
  if (llvm::Error error = completeDestination(options)) {
    errors << escapeText(options.input)
           << ": error: " << llvm::toString(std::move(error)) << '\n';
    return failure();
  }
  return Compilation(options, errors).run();
}
