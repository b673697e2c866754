//===- Api.cpp - ONNX Runtime's table of functions ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Api.h"

#include <array>
#include <filesystem>

using namespace llvm;
using namespace onnxcc;
using namespace onnxcc::host;
using namespace onnxcc::ort;

struct OrtStatus {
  OrtErrorCode code;
  std::string message;
};

static OrtErrorCode getCode(Failure::Kind kind) {
  switch (kind) {
  case Failure::InvalidArgument:
    return ORT_INVALID_ARGUMENT;
  case Failure::Load:
    return ORT_NO_SUCHFILE;
  case Failure::Unsupported:
    return ORT_NOT_IMPLEMENTED;
  default:
    return ORT_FAIL;
  }
}

OrtStatus *ort::describeException() noexcept {
  try {
    throw;
  } catch (const Failure &failure) {
    return new OrtStatus{getCode(failure.kind), failure.what()};
  } catch (const std::exception &exception) {
    return new OrtStatus{ORT_RUNTIME_EXCEPTION, exception.what()};
  }
}

static OrtStatus *reportMissing(const Twine &function) {
  return new OrtStatus{ORT_NOT_IMPLEMENTED,
                       (function + " is not implemented by onnxcc").str()};
}

/// A function without a status can only give nothing.
template <typename Result, typename... Parameters, typename Name>
static void setMissing(Result (*&slot)(Parameters...), Name) {
  slot = [](Parameters...) { return Result(); };
}

template <typename Result, typename... Parameters, typename Name>
static void setMissing(Result (*&slot)(Parameters...) noexcept, Name getName) {
  static const char *name = getName();
  slot = [](Parameters...) noexcept -> Result {
    if constexpr (std::is_same_v<Result, OrtStatus *>)
      return reportMissing(name);
    else
      return Result();
  };
}

namespace {

/// Later releases have only added functions at the end, so a program of one
/// finds a function in each of its slots too.
template <typename Api> struct Table {
  static constexpr size_t laterCount = std::is_same_v<Api, OrtApi> ? 256 : 128;
  using Function = OrtStatus *(*)();

  Table() : later(listLater(std::make_index_sequence<laterCount>())) {}

  template <size_t... Numbers>
  static std::array<Function, laterCount>
  listLater(std::index_sequence<Numbers...>) {
    return {[] { return reportLater(Numbers); }...};
  }
  [[gnu::noinline]] static OrtStatus *reportLater(size_t number) {
    return reportMissing("function " +
                         Twine(sizeof(Api) / sizeof(Function) + number) +
                         " of its table, which is newer than API " +
                         Twine(ORT_API_VERSION) + ",");
  }

  Api api = {};
  std::array<Function, laterCount> later;
};

/// Bindings read the other tables when they start, so they must exist.
struct Tables : Table<OrtApi>,
                Table<OrtCompileApi>,
                Table<OrtEpApi>,
                Table<OrtInteropApi>,
                Table<OrtModelEditorApi> {
  Tables();
  template <typename Api> Api &get() { return Table<Api>::api; }
};

} // namespace

static Tables &getTables() {
  static Tables tables;
  return tables;
}

template <typename Api> static const Api *getTable() {
  return &getTables().get<Api>();
}

Tables::Tables() {
#define ONNXCC_FUNCTION(Api, name)                                             \
  setMissing(get<Api>().name, [] { return #name; });
#include "Functions.inc"

  OrtApi &api = get<OrtApi>();
  api.CreateStatus = [](OrtErrorCode code, const char *message) noexcept {
    return new (std::nothrow) OrtStatus{code, StringRef(message).str()};
  };
  api.GetErrorCode = [](const OrtStatus *status) noexcept {
    return status->code;
  };
  api.GetErrorMessage = [](const OrtStatus *status) noexcept {
    return status->message.c_str();
  };
  setRelease(api.ReleaseStatus);
  api.GetCompileApi = []() noexcept { return getTable<OrtCompileApi>(); };
  api.GetEpApi = []() noexcept { return getTable<OrtEpApi>(); };
  api.GetInteropApi = []() noexcept { return getTable<OrtInteropApi>(); };
  api.GetModelEditorApi = []() noexcept {
    return getTable<OrtModelEditorApi>();
  };
  for (auto *add : {addEnvironment, addMemory, addOptions, addSessions,
                    addTypes, addValues})
    add(api);
}

// A program asks for these two under the version that it was linked with.
#pragma GCC visibility push(default)
extern "C" const OrtApiBase *onnxccGetApiBase() {
  static const OrtApiBase base = {
      [](uint32_t version) noexcept {
        return version >= 1 && version <= ONNXCC_LAST_ORT_MINOR
                   ? getTable<OrtApi>()
                   : nullptr;
      },
      []() noexcept { return ONNXCC_ORT_VERSION; }};
  return &base;
}

extern "C" OrtStatus *onnxccAppendProvider(OrtSessionOptions *, int) {
  return nullptr;
}
#pragma GCC visibility pop

#include "Versions.inc"
