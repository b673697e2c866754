//===- Session.cpp - Creating and describing a session --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

#include "onnxcc/Host/Profile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

OrtSession::OrtSession(Origin given, const OrtSessionOptions &options)
    : origin(std::move(given)) {
  Compiling compiling;
  compiling.showsProgress = true;
  compiling.poll = [&] {
    if (*options.cancelsLoading)
      throw Failure(Failure::Cancelled, "loading the model was cancelled");
  };
  library = origin.load({}, &compiling);
  origin.saveCopy(*library);
}

template <typename Model>
static OrtSession *createSession(const OrtEnv *env, Model &&model,
                                 const OrtSessionOptions *given) {
  if (!env)
    refuse("the environment is null");
  OrtSessionOptions options = given ? *given : OrtSessionOptions();
  if (!options.hasOwnThreads) {
    options.threads = env->threading.threads;
    if (env->threading.flushesSubnormals)
      options.entries[flushingKey] = "1";
  }
  if (options.entries["session.use_env_allocators"] == "1")
    options.entries.try_emplace(memoryLimitKey,
                                std::to_string(env->memoryLimit >> 10) + "K");
  Origin origin(std::forward<Model>(model), options);
  if (const std::string &warning = origin.getWarning(); !warning.empty()) {
    if (env->log)
      env->log(env->logState, ORT_LOGGING_LEVEL_WARNING, "onnxcc", "", "",
               warning.c_str());
    else
      fprintf(stderr, "onnxcc: warning: %s\n", warning.c_str());
  }
  return new OrtSession(std::move(origin), options);
}

static std::string toBytes(const void *data, size_t size) {
  return {static_cast<const char *>(data), size};
}

static void addCreation(OrtApi &api) {
  using Options = const OrtSessionOptions;
  set(api.CreateSession, [](const OrtEnv *env, const char *path,
                            Options *options, OrtSession **session) {
    *session = createSession(env, Path(path), options);
  });
  set(api.CreateSessionFromArray,
      [](const OrtEnv *env, const void *data, size_t size, Options *options,
         OrtSession **session) {
        *session = createSession(env, toBytes(data, size), options);
      });
  // Sessions of one model share its packed weights anyway.
  setEmpty(api.CreatePrepackedWeightsContainer);
  set(api.CreateSessionWithPrepackedWeightsContainer,
      [](const OrtEnv *env, const char *path, Options *options, auto,
         OrtSession **session) {
        *session = createSession(env, Path(path), options);
      });
  set(api.CreateSessionFromArrayWithPrepackedWeightsContainer,
      [](const OrtEnv *env, const void *data, size_t size, Options *options,
         auto, OrtSession **session) {
        *session = createSession(env, toBytes(data, size), options);
      });
  setRelease(api.ReleaseSession);
}

namespace {
enum Role : uint8_t { Input, Output, Default };
} // namespace

static size_t countOf(const Library &library, Role role) {
  return role == Input    ? library.getInputs().size()
         : role == Output ? library.getOutputs().size()
                          : listInitializers(library).size();
}

static std::pair<std::string, OrtTypeInfo> describe(const Library &library,
                                                    Role role, size_t index) {
  if (index >= countOf(library, role))
    refuse("the index is " + Twine(index) + ", expected less than " +
           Twine(countOf(library, role)));
  if (role == Default) {
    auto [name, elementType, shape] = listInitializers(library)[index];
    return {name, {ONNXCC_TENSOR, {elementType, shape}}};
  }
  const onnxcc_value_info &info =
      *(role == Input ? library.getInputs() : library.getOutputs())[index];
  if (role == Input && isShapeless(library, info.name))
    return {info.name, {info.kind, {info.element_type, {}, {}, false}}};
  return {info.name, ort::describe(info)};
}

template <Role role, typename Count, typename Name, typename Type>
static void addDescriptions(Count &getCount, Name &getName, Type &getType) {
  set(getCount, [](const OrtSession *session, size_t *result) {
    *result = countOf(*session->library, role);
  });
  set(getName, [](const OrtSession *session, size_t index,
                  OrtAllocator *allocator, char **name) {
    *name = copyText(allocator, describe(*session->library, role, index).first);
  });
  set(getType, [](const OrtSession *session, size_t index, OrtTypeInfo **type) {
    *type = new OrtTypeInfo(describe(*session->library, role, index).second);
  });
}

void ort::addSessions(OrtApi &api) {
  addCreation(api);
  addCalls(api);
  addMetadata(api);
  addDescriptions<Input>(api.SessionGetInputCount, api.SessionGetInputName,
                         api.SessionGetInputTypeInfo);
  addDescriptions<Output>(api.SessionGetOutputCount, api.SessionGetOutputName,
                          api.SessionGetOutputTypeInfo);
  addDescriptions<Default>(api.SessionGetOverridableInitializerCount,
                           api.SessionGetOverridableInitializerName,
                           api.SessionGetOverridableInitializerTypeInfo);
  auto listMemory = [](auto, const OrtMemoryInfo **memory, size_t size) {
    std::fill_n(memory, size, getCPUMemory());
  };
  set(api.SessionGetMemoryInfoForInputs, listMemory);
  set(api.SessionGetMemoryInfoForOutputs, listMemory);
  set(api.SessionEndProfiling,
      [](OrtSession *session, OrtAllocator *allocator, char **file) {
        Profile *profile = session->origin.getSettings().profile.get();
        *file = copyText(allocator, profile ? profile->finish() : "");
      });
  set(api.SessionGetProfilingStartTimeNs,
      [](const OrtSession *session, uint64_t *time) {
        Profile *profile = session->origin.getSettings().profile.get();
        *time = profile ? profile->startTime : 0;
      });
  ignore(api.SetEpDynamicOptions);
}
