//===- Environment.cpp - ONNX Runtime's environment -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Options.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

struct OrtArenaCfg {
  size_t limit = 0;
};

static void addCreation(OrtApi &api) {
  set(api.CreateEnv, [](auto, auto, OrtEnv **env) { *env = new OrtEnv; });
  set(api.CreateEnvWithCustomLogger,
      [](OrtLoggingFunction log, void *state, auto, auto, OrtEnv **env) {
        *env = new OrtEnv{{}, 0, log, state};
      });
  set(api.CreateEnvWithGlobalThreadPools,
      [](auto, auto, const OrtThreadingOptions *threading, OrtEnv **env) {
        *env = new OrtEnv{*threading};
      });
  set(api.CreateEnvWithCustomLoggerAndGlobalThreadPools,
      [](OrtLoggingFunction log, void *state, auto, auto,
         const OrtThreadingOptions *threading,
         OrtEnv **env) { *env = new OrtEnv{*threading, 0, log, state}; });
  set(api.CreateEnvWithOptions,
      [](const OrtEnvCreationOptions *options, OrtEnv **env) {
        const OrtThreadingOptions *threading = options->threading_options;
        *env = new OrtEnv{threading ? *threading : OrtThreadingOptions(), 0,
                          options->custom_logging_function,
                          options->custom_logging_param};
      });
  setRelease(api.ReleaseEnv);
  ignore(api.DisableTelemetryEvents, api.EnableTelemetryEvents,
         api.SetLanguageProjection, api.UpdateEnvWithCustomLogLevel);
}

static void addThreading(OrtApi &api) {
  set(api.CreateThreadingOptions, [](OrtThreadingOptions **options) {
    *options = new OrtThreadingOptions;
  });
  setRelease(api.ReleaseThreadingOptions);
  set(api.SetGlobalIntraOpNumThreads,
      [](OrtThreadingOptions *options, int count) {
        options->threads = count;
      });
  set(api.SetGlobalDenormalAsZero,
      [](OrtThreadingOptions *options) { options->flushesSubnormals = true; });
  ignore(api.SetGlobalInterOpNumThreads, api.SetGlobalIntraOpThreadAffinity,
         api.SetGlobalSpinControl);
}

static void addArenas(OrtApi &api) {
  set(api.CreateArenaCfg, [](size_t limit, int, int, int, OrtArenaCfg **arena) {
    *arena = new OrtArenaCfg{limit};
  });
  set(api.CreateArenaCfgV2, [](const char *const *keys, const size_t *values,
                               size_t count, OrtArenaCfg **arena) {
    *arena = new OrtArenaCfg;
    for (size_t i = 0; i < count; ++i)
      if (StringRef(keys[i]) == "max_mem")
        (*arena)->limit = values[i];
  });
  setRelease(api.ReleaseArenaCfg);
  set(api.CreateAndRegisterAllocator,
      [](OrtEnv *env, const OrtMemoryInfo *memory, const OrtArenaCfg *arena) {
        requireCPU(memory);
        env->memoryLimit = arena ? arena->limit : 0;
      });
  set(api.UnregisterAllocator, [](OrtEnv *env, auto) { env->memoryLimit = 0; });
}

static void addPairs(OrtApi &api) {
  api.CreateKeyValuePairs = [](OrtKeyValuePairs **pairs) {
    *pairs = new OrtKeyValuePairs;
  };
  api.AddKeyValuePair = [](OrtKeyValuePairs *pairs, const char *key,
                           const char *value) {
    if (key && *key && value)
      pairs->entries[key] = value;
  };
  api.GetKeyValue = [](const OrtKeyValuePairs *pairs, const char *key) {
    auto entry = pairs->entries.find(key);
    return entry == pairs->entries.end() ? nullptr : entry->second.c_str();
  };
  api.GetKeyValuePairs = [](const OrtKeyValuePairs *pairs,
                            const char *const **keys,
                            const char *const **values, size_t *count) {
    pairs->keys.clear();
    pairs->values.clear();
    for (const auto &[key, value] : pairs->entries) {
      pairs->keys.push_back(key.c_str());
      pairs->values.push_back(value.c_str());
    }
    *keys = pairs->keys.data();
    *values = pairs->values.data();
    *count = pairs->entries.size();
  };
  api.RemoveKeyValuePair = [](OrtKeyValuePairs *pairs, const char *key) {
    pairs->entries.erase(key);
  };
  setRelease(api.ReleaseKeyValuePairs);
}

void ort::addEnvironment(OrtApi &api) {
  addCreation(api);
  addThreading(api);
  addArenas(api);
  addPairs(api);
  api.GetBuildInfoString = [] {
    return "ORT Build Info: onnxcc " ONNXCC_VERSION;
  };
  set(api.GetAvailableProviders, [](char ***names, int *count) {
    static char cpu[] = "CPUExecutionProvider";
    static char *all = cpu;
    *names = &all;
    *count = 1;
  });
  ignore(api.ReleaseAvailableProviders);
}
