//===- Calls.cpp - Running a session --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Session.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <thread>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

using Fetch = OrtSession::Fetch;

static size_t findNamed(ArrayRef<const onnxcc_value_info *> infos,
                        StringRef name, StringRef role) {
  const auto *found = find_if(
      infos, [&](const onnxcc_value_info *info) { return info->name == name; });
  if (found == infos.end())
    refuse("no " + role + " is named \"" + name + "\"");
  return found - infos.begin();
}

static bool isNumeric(const OrtValue *value) {
  return value && value->kind == ONNXCC_TENSOR &&
         value->elementType != ONNXCC_STRING;
}

/// The result for `fetch`, which is in its memory if it has any.
static OrtValue collect(Call &call, size_t output, const Fetch &fetch) {
  const onnxcc_value &value = call.getOutput(output);
  const OrtValue *memory = fetch.memory;
  if (!memory || memory->kind != ONNXCC_TENSOR)
    return copyValue(value, call.takeOutput(output));
  if (getShape(value) != ArrayRef(memory->shape))
    refuse(formatv("output \"{0}\" has shape [{1}], but is bound to [{2}]",
                   fetch.name, iterator_range(getShape(value)),
                   iterator_range(memory->shape)));
  if (!isNumeric(memory))
    std::copy_n(static_cast<std::string *>(copyValue(value).data),
                countElements(memory->shape),
                static_cast<std::string *>(memory->data));
  else if (value.data != memory->data)
    std::copy_n(static_cast<const char *>(value.data),
                countBytes(memory->elementType, memory->shape),
                static_cast<char *>(memory->data));
  return *memory;
}

static std::vector<OrtValue> runLibrary(Library &library,
                                        const OrtRunOptions *options,
                                        const OrtSession::Feeds &feeds,
                                        ArrayRef<Fetch> fetches) {
  Views views;
  std::vector<onnxcc_value> inputs;
  size_t given = 0;
  for (const onnxcc_value_info *info : library.getInputs()) {
    auto feed = feeds.find(info->name);
    given += feed != feeds.end();
    inputs.push_back(
        views.add(feed == feeds.end() ? nullptr : feed->second, *info));
  }
  if (given != feeds.size())
    for (const auto &[name, value] : feeds)
      findNamed(library.getInputs(), name, "input");

  Call call(library);
  if (options) {
    call.terminate = &options->terminate;
    for (const auto &[key, value] : options->entries)
      call.releasesMemory |= asksToShrink(key, value);
  }
  std::vector<size_t> outputs;
  for (const Fetch &fetch : fetches) {
    size_t output = outputs.emplace_back(
        findNamed(library.getOutputs(), fetch.name, "output"));
    call.want(output);
    const onnxcc_value_info &info = *library.getOutputs()[output];
    const OrtValue *memory = fetch.memory;
    if (memory && memory->kind == ONNXCC_TENSOR &&
        (info.kind != ONNXCC_TENSOR ||
         info.element_type != memory->elementType))
      refuse("output \"" + fetch.name +
             "\" is bound to a tensor of another type");
    if (isNumeric(memory))
      call.bind(output, memory->data,
                countBytes(memory->elementType, memory->shape));
  }
  call.run(inputs);
  std::vector<OrtValue> results;
  for (auto [output, fetch] : zip_equal(outputs, fetches))
    results.push_back(collect(call, output, fetch));
  return results;
}

Library &OrtSession::getForm(const std::vector<std::string> &flags,
                             const OrtRunOptions *options) {
  Compiling compiling;
  compiling.poll = [&] {
    if (options && options->terminate)
      throw Failure(Failure::Cancelled, "the call was cancelled");
  };
  std::lock_guard lock(mutex);
  std::shared_ptr<Library> &form = forms[flags];
  if (!form)
    form = origin.load(flags, &compiling);
  return *form;
}

std::vector<OrtValue> OrtSession::run(const OrtRunOptions *options,
                                      const Feeds &feeds,
                                      ArrayRef<Fetch> fetches) {
  std::vector<std::string> flags;
  for (Library *form = library.get();; form = &getForm(flags, options)) {
    try {
      return runLibrary(*form, options, feeds, fetches);
    } catch (const Failure &failure) {
      std::map<std::string, int64_t> ranks;
      for (const auto &[name, value] : feeds)
        ranks[name] = value ? static_cast<int64_t>(value->shape.size()) : 0;
      bool isRefused = failure.kind == Failure::InvalidArgument ||
                       failure.kind == Failure::Run;
      if (origin.isCompiled() || !isRefused ||
          !chooseNextForm(*library, ranks, failure.what(), flags))
        throw;
    }
  }
}

struct OrtIoBinding {
  struct Output {
    std::string name;
    std::optional<OrtValue> value;
    /// Whether the value is the caller's memory, and not the last result.
    bool isGiven;
  };

  void bindOutput(Output output) {
    findNamed(session->library->getOutputs(), output.name, "output");
    auto old = find_if(outputs,
                       [&](const Output &x) { return x.name == output.name; });
    (old == outputs.end() ? outputs.emplace_back() : *old) = std::move(output);
  }

  OrtSession *session;
  std::map<std::string, OrtValue> inputs = {};
  std::vector<Output> outputs = {};
};

static void runBound(OrtSession *session, const OrtRunOptions *options,
                     OrtIoBinding &binding) {
  OrtSession::Feeds feeds;
  for (const auto &[name, value] : binding.inputs)
    feeds[name] = &value;
  SmallVector<Fetch, 0> fetches;
  for (const OrtIoBinding::Output &output : binding.outputs)
    fetches.push_back({output.name, output.isGiven ? &*output.value : nullptr});
  for (auto [output, result] :
       zip_equal(binding.outputs, session->run(options, feeds, fetches)))
    output.value = std::move(result);
}

static void addBindings(OrtApi &api) {
  using Binding = OrtIoBinding;
  set(api.CreateIoBinding, [](OrtSession *session, Binding **binding) {
    *binding = new Binding{session};
  });
  setRelease(api.ReleaseIoBinding);
  set(api.BindInput,
      [](Binding *binding, const char *name, const OrtValue *value) {
        binding->inputs[name] = *value;
      });
  set(api.BindOutput,
      [](Binding *binding, const char *name, const OrtValue *value) {
        binding->bindOutput({name, *value, true});
      });
  set(api.BindOutputToDevice,
      [](Binding *binding, const char *name, const OrtMemoryInfo *memory) {
        requireCPU(memory);
        binding->bindOutput({name, std::nullopt, false});
      });
  api.ClearBoundInputs = [](Binding *binding) noexcept {
    binding->inputs.clear();
  };
  api.ClearBoundOutputs = [](Binding *binding) noexcept {
    binding->outputs.clear();
  };
  ignore(api.SynchronizeBoundInputs, api.SynchronizeBoundOutputs);
  set(api.RunWithBinding, [](OrtSession *session, const OrtRunOptions *options,
                             const Binding *binding) {
    runBound(session, options, const_cast<Binding &>(*binding));
  });
  set(api.GetBoundOutputNames,
      [](const Binding *binding, OrtAllocator *allocator, char **text,
         size_t **lengths, size_t *count) {
        *text = nullptr;
        *lengths = nullptr;
        if (*count = binding->outputs.size(); *count == 0)
          return;
        std::string all;
        *lengths =
            static_cast<size_t *>(allocate(allocator, *count * sizeof(size_t)));
        for (auto [i, output] : enumerate(binding->outputs)) {
          all += output.name;
          (*lengths)[i] = output.name.size();
        }
        *text = copyText(allocator, all);
      });
  set(api.GetBoundOutputValues, [](const Binding *binding,
                                   OrtAllocator *allocator, OrtValue ***values,
                                   size_t *count) {
    *count = binding->outputs.size();
    *values = *count == 0 ? nullptr
                          : static_cast<OrtValue **>(
                                allocate(allocator, *count * sizeof(void *)));
    for (auto [i, output] : enumerate(binding->outputs))
      (*values)[i] =
          new OrtValue(output.value.value_or(OrtValue{ONNXCC_OPTIONAL}));
  });
}

/// Gives what makes the call, and stores its results in `outputs`.
static auto prepareCall(OrtSession *session, const OrtRunOptions *options,
                        const char *const *inputNames,
                        const OrtValue *const *inputs, size_t inputCount,
                        const char *const *outputNames, size_t outputCount,
                        OrtValue **outputs) {
  OrtSession::Feeds feeds;
  for (size_t i = 0; i < inputCount; ++i)
    feeds[StringRef(inputNames[i]).str()] = inputs[i];
  SmallVector<Fetch, 0> fetches;
  for (size_t i = 0; i < outputCount; ++i)
    fetches.push_back({StringRef(outputNames[i]).str(), outputs[i]});
  if (fetches.empty())
    refuse("expected at least one output");
  return [=, feeds = std::move(feeds), fetches = std::move(fetches)] {
    for (auto [i, result] : enumerate(session->run(options, feeds, fetches)))
      if (outputs[i])
        *outputs[i] = std::move(result);
      else
        outputs[i] = new OrtValue(std::move(result));
  };
}

void ort::addCalls(OrtApi &api) {
  addBindings(api);
  set(api.Run, [](auto... arguments) { prepareCall(arguments...)(); });
  set(api.RunAsync,
      [](OrtSession *session, auto *options, auto *inputNames, auto *inputs,
         size_t inputCount, auto *outputNames, size_t outputCount,
         OrtValue **outputs, RunAsyncCallbackFn finish, void *user) {
        std::thread([=, call = prepareCall(session, options, inputNames, inputs,
                                           inputCount, outputNames, outputCount,
                                           outputs)] {
          OrtStatus *status = nullptr;
          try {
            call();
          } catch (...) {
            status = describeException();
          }
          finish(user, outputs, status ? 0 : outputCount, status);
        }).detach();
      });
}
