//===- Compile.cpp - Compiles a model from file to file -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Driver/Compile.h"

#include "onnxcc/Driver/Diagnostics.h"
#include "onnxcc/Driver/Registration.h"
#include "onnxcc/Support/TargetInfo.h"
#include "onnxcc/Support/Text.h"
#include "onnxcc/Target/CodeGen.h"
#include "onnxcc/Target/Link.h"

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

static std::string getHeaderPath(StringRef output) {
  SmallString<128> path(output);
  llvm::sys::path::replace_extension(path, "h");
  return path.str().str();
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

namespace {
class Compilation {
public:
  Compilation(const CompileOptions &options, raw_ostream &errors);
  ~Compilation();
  LogicalResult run();

private:
  LogicalResult report(const Twine &message);
  LogicalResult check(llvm::Error error);
  LogicalResult checkOptions();
  LogicalResult runStages(Stage last);
  LogicalResult printModule();
  LogicalResult emitCode();
  LogicalResult link(const Signature &signature, ArrayRef<char> code,
                     std::vector<to_llvm::Weight> weights);

  const CompileOptions &options;
  raw_ostream &errors;
  OutputFile output, header;
  std::optional<TargetInfo> target;
  DefaultTimingManager timer;
  TimingScope timing;
  std::unique_ptr<MLIRContext> context;
  OwningOpRef<ModuleOp> module;
};
} // namespace

Compilation::Compilation(const CompileOptions &options, raw_ostream &errors)
    : options(options), errors(errors), output(getOutputPath(options)),
      header(getHeaderPath(output.getDestination())) {
  timer.setEnabled(options.timePasses);
  timing = timer.getRootScope();

  DialectRegistry registry;
  registerDialects(registry);
  context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler([&](Diagnostic &diagnostic) {
    printDiagnostic(diagnostic, options.input, errors);
  });
}

Compilation::~Compilation() {
  if (!options.leakMemory)
    return;
  (void)module.release();
  llvm::BuryPointer(std::move(context));
}

LogicalResult Compilation::report(const Twine &message) {
  errors << escapeText(options.input) << ": error: " << message << '\n';
  return failure();
}

LogicalResult Compilation::check(llvm::Error error) {
  return error ? report(llvm::toString(std::move(error))) : success();
}

/// Finds what it can before the user has waited for a compile.
LogicalResult Compilation::checkOptions() {
  if (!isValidName(options.name))
    return report("--name is " + quote(options.name) +
                  ", expected a C identifier that does not start with onnxcc");
  if (!options.cpu.empty() &&
      failed(check(TargetInfo::get(options.cpu).moveInto(target))))
    return failure();
  if (options.checkOnly)
    return success();

  SmallVector<OutputFile *> files{&output};
  if (isBinary(options.emit)) {
    if (header.getDestination() == output.getDestination())
      return report("the output " + quote(output.getDestination()) +
                    " has the name that its header needs");
    files.push_back(&header);
  }
  for (OutputFile *file : files) {
    StringRef path = file->getDestination();
    if (isBinary(options.emit) && file->isWrittenInPlace())
      return report("cannot write " + quote(path) +
                    ": expected the name of a regular file");
    if (!file->isWrittenInPlace() &&
        llvm::sys::fs::equivalent(path, options.input))
      return report("the output " + quote(path) + " would replace the model");
    if (failed(check(file->create())))
      return failure();
  }
  return success();
}

LogicalResult Compilation::runStages(Stage last) {
  Stage done = getStageOf(*module);
  if (last < done && !options.checkOnly)
    return report("the input is already past the stage that --emit names");
  auto isDue = [&](Stage stage) { return done < stage && stage <= last; };

  if (!target)
    target = TargetInfo::of(*module);
  // Until kernels are chosen, the IR is the same for every CPU.
  if (last >= Stage::Affine)
    target->attachTo(*module);

  PassManager pm(context.get());
  pm.enableVerifier(options.verifyEach);
  pm.enableTiming(timing);
  if (isDue(Stage::Onnx))
    addOnnxStage(pm);
  if (isDue(Stage::Linalg))
    addLinalgStage(pm);
  if (isDue(Stage::Affine))
    addAffineStage(pm, options.pipeline);
  if (isDue(Stage::LLVM))
    addLLVMStage(pm, options.pipeline);
  return pm.run(*module);
}

LogicalResult Compilation::printModule() {
  TimingScope step = timing.nest("Print");
  OpPrintingFlags flags;
  if (options.elideWeights)
    flags.elideLargeElementsAttrs(64).elideLargeResourceString(0);
  else
    flags.enableDebugInfo();
  return check(
      output.write([&](raw_ostream &os) { module->print(os, flags); }));
}

LogicalResult Compilation::emitCode() {
  FailureOr<Signature> signature = Signature::get(*module);
  if (failed(signature))
    return failure();
  auto weights = to_llvm::getWeights(*module);
  if (failed(weights))
    return failure();

  CodeGenOptions codeOptions;
  codeOptions.format = options.emit == Stage::LLVM  ? CodeFormat::LLVMIR
                       : options.emit == Stage::Asm ? CodeFormat::Assembly
                                                    : CodeFormat::Object;
  codeOptions.name = options.name;
  codeOptions.weightBytes = getTotalSize(*weights);
  codeOptions.verify = options.verifyEach;
  SmallString<0> code;
  llvm::raw_svector_ostream codeStream(code);
  if (failed(
          generateCode(*module, *signature, codeOptions, timing, codeStream)))
    return failure();
  if (isBinary(options.emit))
    return link(*signature, code, std::move(*weights));
  return check(output.write([&](raw_ostream &os) { os << code; }));
}

LogicalResult Compilation::link(const Signature &signature, ArrayRef<char> code,
                                std::vector<to_llvm::Weight> weights) {
  TimingScope step = timing.nest("Write weights");
  // These two are never committed.
  OutputFile codeFile(output.getDestination());
  OutputFile weightsFile(output.getDestination());
  if (failed(check(codeFile.write(
          [&](raw_ostream &os) { os.write(code.data(), code.size()); }))) ||
      failed(check(weightsFile.write(
          [&](raw_ostream &os) { writeWeightsObject(weights, os); }))) ||
      failed(check(header.write(
          [&](raw_ostream &os) { writeHeader(signature, options.name, os); }))))
    return failure();
  if (getTotalSize(weights) > maxWeightBytesKept) {
    weights.clear();
    module = nullptr;
    context.reset();
    malloc_trim(0);
  }

  step.stop();
  step = timing.nest("Link");
  std::string objects[] = {codeFile.getPath(), weightsFile.getPath()};
  return check(
      options.emit == Stage::Object
          ? linkObject(objects, output)
          : linkLibrary(objects, getLibrarySymbol(options.name), output));
}

LogicalResult Compilation::run() {
  if (failed(checkOptions()))
    return failure();
  TimingScope step = timing.nest("Import");
  module = importModel(options.input, *context, options.import);
  step.stop();
  if (!module ||
      failed(runStages(options.checkOnly ? Stage::Onnx : options.emit)))
    return failure();
  if (options.checkOnly)
    return success();
  if (failed(options.emit < Stage::LLVM ? printModule() : emitCode()) ||
      failed(check(output.commit())))
    return failure();
  return isBinary(options.emit) ? check(header.commit()) : success();
}

LogicalResult onnxcc::compile(const CompileOptions &options,
                              raw_ostream &errors) {
  return Compilation(options, errors).run();
}
