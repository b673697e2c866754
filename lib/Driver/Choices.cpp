//===- Choices.cpp - Options that last from one run to the next -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Choices.h"

#include "onnxcc/Support/Text.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace onnxcc;

/// The `PipelineOptions` that do not have their defaults.
static constexpr StringLiteral optionsAttrName = "onnxcc.options";

static llvm::Error refuseLate(const Twine &option, Stage stage) {
  return llvm::createStringError(option +
                                 " comes too late: the input is past the " +
                                 getStageName(stage) + " stage");
}

llvm::Error onnxcc::checkEmitted(const CompileOptions &options) {
  bool isText = options.emit < Stage::Object;
  if (isText && getCPUs(options).size() > 1)
    return llvm::createStringError(
        "--cpu names several, but text is printed for one");
  if (isText && options.weights != WeightsPlace::Auto)
    return llvm::createStringError(
        "--weights needs --emit=obj or --emit=lib; give it to that run");
  if (isText && options.general == GeneralProgram::Always)
    return llvm::createStringError(
        "--general-program needs --emit=obj or --emit=lib");
  if (options.emit < Stage::LLVM && options.name != CompileOptions().name)
    return llvm::createStringError(
        "--name has no effect on MLIR; give it to the run that writes code");
  if (!isText && options.elideWeights)
    return llvm::createStringError("--elide-weights needs an --emit of text");
  if (options.input == "-" && getCPUs(options).size() > 1)
    return llvm::createStringError(
        "the model is read once for each CPU, so it must be a file");
  return llvm::Error::success();
}

SmallVector<StringRef> onnxcc::getCPUs(const CompileOptions &options) {
  SetVector<StringRef> cpus;
  for (StringRef cpu : options.cpus)
    cpus.insert(cpu.trim());
  return {cpus.begin(), cpus.end()};
}

static bool hasTarget(ModuleOp module) {
  return module->hasAttr("onnxcc.target");
}

llvm::Expected<SmallVector<TargetInfo, 1>>
onnxcc::chooseTargets(const CompileOptions &options, ModuleOp module,
                      Stage done) {
  TargetInfo recorded = TargetInfo::of(module);
  const Platform &platform =
      options.triple.empty() ? *recorded.platform
                             : llvm::cantFail(Platform::find(options.triple));
  if (platform.system == System::Web && getCPUs(options).size() > 1)
    return llvm::createStringError("--cpu names several, but an engine takes a "
                                   "module whole or not at all; "
                                   "compile one for each");
  SmallVector<TargetInfo, 1> targets;
  for (StringRef cpu : getCPUs(options))
    if (llvm::Error error =
            TargetInfo::get(platform, cpu).moveInto(targets.emplace_back()))
      return error;
  if (targets.empty()) {
    llvm::Expected<TargetInfo> usual = TargetInfo::get(platform, "");
    if (!usual)
      return usual.takeError();
    bool isRecorded = &platform == recorded.platform ||
                      (hasTarget(module) && recorded.is(platform.architecture));
    targets.emplace_back(isRecorded ? recorded : *usual).platform = &platform;
  }
  for (const TargetInfo &target : targets)
    if (done >= Stage::Schedule && hasTarget(module) &&
        target.getRequiredFeatures() != recorded.getRequiredFeatures())
      return llvm::createStringError(
          "--cpu and --target come too late: the input has kernels for " +
          quote(recorded.cpu) + ", not " + quote(target.cpu));
  llvm::stable_sort(targets, [](const TargetInfo &a, const TargetInfo &b) {
    return std::pair(a.vectorBytes, a.getRequiredFeatures().size()) >
           std::pair(b.vectorBytes, b.getRequiredFeatures().size());
  });
  return targets;
}

llvm::Expected<PipelineOptions>
onnxcc::choosePipeline(const CompileOptions &options, ModuleOp module,
                       Stage done) {
  if (done >= Stage::Linalg && !options.import.shapes.empty())
    return refuseLate("--shape", Stage::Linalg);
  if (done >= Stage::Linalg && !options.import.dims.empty())
    return refuseLate("--dim", Stage::Linalg);

  if (done >= Stage::Onnx && options.general == GeneralProgram::Always)
    return refuseLate("--general-program", Stage::Onnx);
  const PipelineChoices &chosen = options.pipeline;
  PipelineOptions pipeline;
  struct Option {
    StringRef key, flag;
    std::optional<bool> choice;
    bool &value;
    /// The first stage that it decides.
    Stage stage;
  } all[] = {
      {"bf16", "--precision", chosen.bf16, pipeline.bf16, Stage::Linalg},
      // Of kernels that were written by hand, it still decides the functions.
      {"optimize", "-O", chosen.optimize, pipeline.optimize,
       hasTarget(module) ? Stage::Schedule : Stage::LLVM},
      {"profile", "--profile", chosen.profile, pipeline.profile, Stage::Affine},
      {"winograd", "--no-winograd", chosen.winograd, pipeline.winograd,
       Stage::Schedule}};

  Builder b(module);
  NamedAttrList before(module->getAttrOfType<DictionaryAttr>(optionsAttrName));
  NamedAttrList after;
  for (const Option &option : all) {
    bool byDefault = option.value;
    if (auto attr = dyn_cast_if_present<BoolAttr>(before.get(option.key)))
      option.value = attr.getValue();
    if (option.choice && option.choice != option.value && option.stage <= done)
      return refuseLate(option.flag, option.stage);
    option.value = option.choice.value_or(option.value);
    if (option.value != byDefault)
      after.set(option.key, b.getBoolAttr(option.value));
  }
  module->removeAttr(optionsAttrName);
  if (!after.empty())
    module->setAttr(optionsAttrName, after.getDictionary(b.getContext()));
  return pipeline;
}
