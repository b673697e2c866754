//===- Options.cpp - ONNX Runtime's session and run options ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Options.h"

#include "Values.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

using Options = OrtSessionOptions;

static void addInitializer(Options *options, const char *name,
                           const OrtValue *value) {
  options->addInitializer(name, Views().add(*value));
}

static void addModelChanges(OrtApi &api) {
  set(api.AddFreeDimensionOverride,
      [](Options *options, const char *denotation, int64_t size) {
        options->denotations[denotation] = size;
      });
  set(api.AddFreeDimensionOverrideByName,
      [](Options *options, const char *name, int64_t size) {
        options->dims[name] = size;
      });
  set(api.AddInitializer, [](auto... given) { addInitializer(given...); });
  set(api.AddExternalInitializers,
      [](Options *options, const char *const *names,
         const OrtValue *const *values, size_t count) {
        for (size_t i = 0; i < count; ++i)
          addInitializer(options, names[i], values[i]);
      });
  set(api.AddExternalInitializersFromFilesInMemory,
      [](Options *options, const char *const *names, char *const *contents,
         const size_t *sizes, size_t count) {
        for (size_t i = 0; i < count; ++i)
          options->addFile(names[i], {contents[i], sizes[i]});
      });
}

static void addEntries(OrtApi &api) {
  set(api.AddSessionConfigEntry,
      [](Options *options, const char *key, const char *value) {
        options->entries[key] = value;
      });
  set(api.HasSessionConfigEntry,
      [](const Options *options, const char *key, int *has) {
        *has = options->entries.count(key) != 0;
      });
  set(api.GetSessionConfigEntry,
      [](const Options *options, const char *key, char *text, size_t *size) {
        auto entry = options->entries.find(key);
        if (entry == options->entries.end())
          refuse("the session's options have no entry \"" + Twine(key) + "\"");
        size_t room = std::exchange(*size, entry->second.size() + 1);
        if (text && room < *size)
          refuse("the buffer is too small for the entry");
        if (text)
          std::memcpy(text, entry->second.c_str(), *size);
      });
  set(api.GetSessionOptionsConfigEntries,
      [](const Options *options, OrtKeyValuePairs **pairs) {
        *pairs = new OrtKeyValuePairs{options->entries};
      });
}

static void addRunOptions(OrtApi &api) {
  using Run = OrtRunOptions;
  set(api.CreateRunOptions, [](Run **options) { *options = new Run; });
  setRelease(api.ReleaseRunOptions);
  set(api.RunOptionsSetTerminate, [](Run *run) { run->terminate = true; });
  set(api.RunOptionsUnsetTerminate, [](Run *run) { run->terminate = false; });
  set(api.RunOptionsSetRunTag,
      [](Run *run, const char *tag) { run->tag = tag; });
  set(api.RunOptionsGetRunTag,
      [](const Run *run, const char **tag) { *tag = run->tag.c_str(); });
  set(api.RunOptionsSetRunLogSeverityLevel,
      [](Run *run, int level) { run->severity = level; });
  set(api.RunOptionsGetRunLogSeverityLevel,
      [](const Run *run, int *level) { *level = run->severity; });
  set(api.RunOptionsSetRunLogVerbosityLevel,
      [](Run *run, int level) { run->verbosity = level; });
  set(api.RunOptionsGetRunLogVerbosityLevel,
      [](const Run *run, int *level) { *level = run->verbosity; });
  set(api.AddRunConfigEntry, [](Run *run, const char *key, const char *value) {
    run->entries[key] = value;
  });
  api.GetRunConfigEntry = [](const Run *run, const char *key) noexcept {
    auto entry = run->entries.find(key);
    return entry == run->entries.end() ? nullptr : entry->second.c_str();
  };
}

void ort::addOptions(OrtApi &api) {
  set(api.CreateSessionOptions,
      [](Options **options) { *options = new Options; });
  set(api.CloneSessionOptions, [](const Options *options, Options **copy) {
    *copy = new Options(*options);
  });
  setRelease(api.ReleaseSessionOptions);
  set(api.SetIntraOpNumThreads, [](Options *options, int count) {
    options->threads = std::max(count, 0);
  });
  set(api.DisablePerSessionThreads,
      [](Options *options) { options->hasOwnThreads = false; });
  set(api.EnableCpuMemArena,
      [](Options *options) { options->keepsMemory = true; });
  set(api.DisableCpuMemArena,
      [](Options *options) { options->keepsMemory = false; });
  set(api.EnableProfiling, [](Options *options, const char *prefix) {
    options->profilePrefix = prefix;
  });
  set(api.DisableProfiling,
      [](Options *options) { options->profilePrefix.reset(); });
  set(api.SetOptimizedModelFilePath, [](Options *options, const char *path) {
    options->optimizedPath = path;
  });
  set(api.SessionOptionsSetLoadCancellationFlag,
      [](Options *options, bool cancels) {
        *options->cancelsLoading = cancels;
      });
  set(api.SessionOptionsAppendExecutionProvider,
      [](Options *, StringRef name, auto...) {
        if (name != "CPU" && name != "CPUExecutionProvider")
          throw Failure(Failure::Unsupported,
                        "SessionOptionsAppendExecutionProvider: onnxcc has no "
                        "provider \"" +
                            name + "\"");
      });
  ignore(api.DisableMemPattern, api.EnableMemPattern,
         api.SessionOptionsSetEpSelectionPolicy, api.SetDeterministicCompute,
         api.SetInterOpNumThreads, api.SetSessionExecutionMode,
         api.SetSessionGraphOptimizationLevel, api.SetSessionLogId,
         api.SetSessionLogSeverityLevel, api.SetSessionLogVerbosityLevel,
         api.SetUserLoggingFunction);
  addModelChanges(api);
  addEntries(api);
  addRunOptions(api);
}
