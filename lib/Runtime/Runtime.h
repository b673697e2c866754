//===- Runtime.h - What the runtime's files share -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_RUNTIME_RUNTIME_H
#define ONNXCC_LIB_RUNTIME_RUNTIME_H

#include "Libc.h"
#include "onnxcc/Runtime/ABI.h"

#include <stdatomic.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/// No buffer is larger, so sums and small multiples of sizes cannot overflow.
#define ONNXCC_MAX_BYTES ((int64_t)1 << 48)

enum {
  Alignment = 64,
  /// Keeps threads' data apart. CPUs fetch cache lines in pairs.
  Separation = 128,
  MaxThreads = 1024,
  BlockClasses = 4 * 49
};

static inline size_t roundUp(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

/// Nanoseconds on the monotonic clock.
static inline int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

/// Memory that is kept from call to call and only grows.
typedef struct Buffer {
  char *data;
  size_t capacity;
} Buffer;

/// The blocks of `onnxccAllocate`, which are kept for reuse by size class.
typedef struct Heap {
  struct Block *all;
  size_t referenced;
  struct Block *unused[BlockClasses];
} Heap;

/// One axis of one input.
typedef struct Axis {
  size_t input;
  int32_t axis;
} Axis;

/// Two axes that have the same symbolic size.
typedef struct Equality {
  Axis first, second;
} Equality;

struct onnxcc_model {
  const onnxcc_api *api;
  const OnnxccProgram *program;
  int32_t threads;
  /// Null if there is one thread.
  onnxcc_pool *pool;
  bool ownsPool;
  Equality *equalities;
  size_t equalityCount;
};

typedef struct Input {
  const char *data;
  size_t bytes;
  /// A copy: the caller's may be that of an output, which the call rewrites.
  int64_t *shape;
} Input;

typedef struct Output {
  onnxcc_value value;
  int64_t *shape;
  /// `spare` takes turns with `own` when outputs come back as inputs.
  Buffer own, spare;
  /// The caller's memory, if `data` is not null.
  Buffer bound;
} Output;

struct onnxcc_context {
  const onnxcc_api *api;
  const onnxcc_model *model;
  const onnxcc_library *library;
  atomic_bool running;
  bool hasOutputs;

  /// How the current call failed, and where its caller wants to hear of it.
  onnxcc_status status;
  onnxcc_error *error;

  Input *inputs;
  Output *outputs;
  /// Storage for the shapes of both.
  int64_t *extents;

  Buffer arena;
  /// One slice for each thread.
  Buffer scratch;
  size_t scratchStride;
  /// One range of a parallel loop for each thread.
  Buffer shares;
  Heap heap;

  Buffer spans;
  size_t spanCount;
};

// Error.c

/// Fills `error`, unless it is null, and returns `status`.
__attribute__((cold, format(printf, 3, 4))) onnxcc_status onnxccReport(
    onnxcc_error *error, onnxcc_status status, const char *format, ...);

/// Records why the current call fails, and gives `code`.
#define ONNXCC_FAIL(context, code, ...)                                        \
  ((context)->status = onnxccReport((context)->error, code, __VA_ARGS__))

/// Part of a message. What does not fit becomes "...".
typedef struct Phrase {
  char text[200];
} Phrase;

/// A name from the model, in quotes and safe to print.
Phrase onnxccQuote(const char *name);
/// "[1, 3, 224]"; or with `names`, a declared shape such as "[batch, ?, 224]".
Phrase onnxccShapeText(int64_t rank, const int64_t *shape,
                       const char *const *names);

// Memory.c

/// Makes `buffer` hold at least `bytes`. Growing loses its contents.
bool onnxccGrow(Buffer *buffer, size_t bytes);
static inline bool reserve(Buffer *buffer, size_t bytes) {
  return (buffer->data && bytes <= buffer->capacity) ||
         onnxccGrow(buffer, bytes);
}

/// Fails the call because `bytes` could not be had.
void onnxccFailAllocation(onnxcc_context *context, int64_t bytes);
/// Drops all references to blocks.
void onnxccResetHeap(Heap *heap);
/// Frees the blocks that have no reference.
void onnxccTrimHeap(Heap *heap);

// Values.c

/// Checks a call's inputs and records them in the context.
onnxcc_status onnxccSetInputs(onnxcc_context *context,
                              const onnxcc_value *inputs, size_t count);
const onnxcc_value *onnxccGetOutput(const onnxcc_context *context,
                                    size_t index);
onnxcc_status onnxccBindOutput(onnxcc_context *context, size_t index,
                               void *data, size_t capacity,
                               onnxcc_error *error);

// Context.c

onnxcc_status onnxccCreateContext(const onnxcc_model *model,
                                  onnxcc_context **result, onnxcc_error *error);
void onnxccDestroyContext(onnxcc_context *context);
onnxcc_status onnxccRun(onnxcc_context *context, const onnxcc_value *inputs,
                        size_t count, onnxcc_error *error);

// Pool.c

onnxcc_status onnxccCheckThreadCount(int32_t threads, onnxcc_error *error);
onnxcc_status onnxccCreatePool(int32_t threads, onnxcc_pool **result,
                               onnxcc_error *error);

// Profile.c

size_t onnxccGetProfile(const onnxcc_context *context,
                        const onnxcc_span **spans);

// CPUCount.c and CPUFeatures.c

/// How many CPUs the affinity mask and the control group's quota allow.
int32_t onnxccCountCPUs(void);
onnxcc_status onnxccCheckCPU(const onnxcc_library *library,
                             onnxcc_error *error);

#pragma GCC visibility pop

#endif // ONNXCC_LIB_RUNTIME_RUNTIME_H
