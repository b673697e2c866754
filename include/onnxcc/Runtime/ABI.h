//===- ABI.h - What generated code and the runtime share ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both end up in one file, so this may change from release to release. Every
// symbol here is hidden.
//
// A model defines a constant `OnnxccProgram`, and exports `NAME_library`, which
// returns its address. A runtime function that fails records why in the context
// and returns null or a nonzero status; its caller then returns any nonzero
// status.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_RUNTIME_ABI_H
#define ONNXCC_RUNTIME_ABI_H

#include "onnxcc/Runtime/API.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*)

typedef struct OnnxccProgram {
  /// Its `api` is `&onnxccApi`. No string in it is null.
  onnxcc_library library;
  /// Called once the CPU has been checked against `library.features`, and the
  /// inputs against `library.inputs`.
  int32_t (*entry)(onnxcc_context *context);
  /// `library.weight_bytes` bytes.
  const void *weights;
} OnnxccProgram;

/// One iteration of a parallel loop.
typedef void (*OnnxccTask)(void *closure, int64_t index, void *scratch);

#pragma GCC visibility push(hidden)

extern const onnxcc_api onnxccApi;

/// Never null, even if empty. It is aligned only as the caller left it.
const void *onnxccInput(onnxcc_context *context, int64_t index);

int64_t onnxccInputDim(onnxcc_context *context, int64_t index, int64_t axis);

/// Sets an output's shape, of its declared rank, and returns its storage, which
/// may be the caller's and so has no known alignment. Null only on failure.
void *onnxccOutput(onnxcc_context *context, int64_t index,
                   const int64_t *extents);

/// These two return memory aligned to 64 bytes, and null only on failure.
void *onnxccArena(onnxcc_context *context, int64_t bytes);
void *onnxccAllocate(onnxcc_context *context, int64_t bytes);

/// For blocks from `onnxccAllocate`. Not to be called from a task.
void onnxccRetain(onnxcc_context *context, void *block);
void onnxccRelease(onnxcc_context *context, void *block);

const void *onnxccWeights(onnxcc_context *context);

/// Records a failed check and returns its status. In `format`, which ends with
/// a zero byte, `{0}`, `{1}`, ... stand for the values and `{{` for a brace.
int32_t onnxccFail(onnxcc_context *context, const char *format,
                   const int64_t *values, int64_t valueCount);

/// Runs `task` for each index below `count`. Each call has `scratchBytes` to
/// itself, aligned to 64 bytes. Not to be called from a task.
int32_t onnxccParallel(onnxcc_context *context, OnnxccTask task, void *closure,
                       int64_t count, int64_t scratchBytes);

/// These two surround each kernel call of a library that is profiled.
int32_t onnxccBeginSpan(onnxcc_context *context, const char *kernel,
                        const char *nodes, int64_t operations,
                        int64_t multiplyAdds, int64_t bytes);
void onnxccEndSpan(onnxcc_context *context);

#pragma GCC visibility pop

// NOLINTEND(modernize-*)

#ifdef __cplusplus
}
#endif

#endif // ONNXCC_RUNTIME_ABI_H
