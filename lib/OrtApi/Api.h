//===- Api.h - Filling ONNX Runtime's table of functions --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_ORTAPI_API_H
#define ONNXCC_LIB_ORTAPI_API_H

#include "onnxcc/Host/Failure.h"

#include <onnxruntime_c_api.h>

namespace onnxcc::ort {

/// The status for the exception that is being handled.
OrtStatus *describeException() noexcept;

/// Makes `slot` call `function`, a lambda without captures. What that throws
/// becomes the status.
template <typename... Parameters, typename Function>
void set(OrtStatus *(*&slot)(Parameters...) noexcept, Function function) {
  static_assert(std::is_empty_v<Function>);
  static Function saved = function;
  slot = [](Parameters... arguments) noexcept -> OrtStatus * {
    try {
      saved(arguments...);
      return nullptr;
    } catch (...) {
      return describeException();
    }
  };
}

/// Likewise, for a function that cannot fail.
template <typename Result, typename... Parameters, typename Function,
          typename = std::enable_if_t<!std::is_same_v<Result, OrtStatus *>>>
void set(Result (*&slot)(Parameters...), Function function) {
  slot = function;
}

/// For settings that have nothing to change here.
template <typename... Slots> void ignore(Slots &...slots) {
  (set(slots, [](auto...) {}), ...);
}

/// For a type that has no state, and so needs only an address.
template <typename T> void setEmpty(OrtStatus *(*&slot)(T **) noexcept) {
  set(slot, [](T **result) {
    static char nothing;
    *result = reinterpret_cast<T *>(&nothing);
  });
}

template <typename T> void setRelease(void (*&slot)(T *)) {
  slot = [](T *object) { delete object; };
}

[[noreturn]] inline void refuse(const llvm::Twine &message) {
  throw host::Failure(host::Failure::InvalidArgument, message);
}

/// Memory that the caller gives back to `allocator`.
void *allocate(OrtAllocator *allocator, size_t bytes);
char *copyText(OrtAllocator *allocator, llvm::StringRef text);

const OrtMemoryInfo *getCPUMemory();
void requireCPU(const OrtMemoryInfo *memory);

// Each fills the slots of its file.
void addEnvironment(OrtApi &api);
void addMemory(OrtApi &api);
void addOptions(OrtApi &api);
void addSessions(OrtApi &api);
void addTypes(OrtApi &api);
void addValues(OrtApi &api);

} // namespace onnxcc::ort

#endif // ONNXCC_LIB_ORTAPI_API_H
