//===- Runtime.h - What the runtime's files share -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_RUNTIME_RUNTIME_H
#define ONNXCC_LIB_RUNTIME_RUNTIME_H

#include "System.h"
#include "onnxcc/Runtime/ABI.h"

#include <stdatomic.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/// No buffer is larger, so sums and small multiples of sizes cannot overflow.
#define ONNXCC_MAX_BYTES ((int64_t)1 << (sizeof(size_t) == 8 ? 48 : 31))

enum { MaxRank = 64, BlockClasses = 4 * 49 };

static inline size_t roundUp(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

/// The bytes that a context and its general one hold, those that the caller
/// has lent to this call, and the most of both, or zero.
typedef struct Budget {
  atomic_size_t held;
  size_t lent, limit;
} Budget;

/// The states of a context.
enum { NotRunning, Running, Cancelled };

/// The blocks of `onnxccAllocate`, which are kept for reuse by size class.
typedef struct Heap {
  struct Block *all;
  size_t referenced;
  struct Block *unused[BlockClasses];
} Heap;

/// Blocks from which small requests are served, until all go together.
typedef struct Region {
  struct Block *last;
  /// What is left of one of them.
  Buffer rest;
  size_t bytes;
} Region;

/// Strings, numbered from 0, with an open hash table of their numbers plus 1.
typedef struct StringTable {
  onnxcc_string *strings;
  int64_t *slots;
  size_t count, slotCount;
} StringTable;

struct onnxcc_model {
  const onnxcc_api *api;
  const OnnxccProgram *program;
  int32_t threads;
  /// Null if there is one thread.
  onnxcc_pool *pool;
  bool ownsPool;
  /// The bits that a call sets in each thread's floating-point mode.
  uint64_t floatMode;
  uint64_t seed;
  /// The model of the general program, and for that one the model that has it.
  onnxcc_model *general, *owner;
  StringTable strings;
  const void *weights;
  /// The weights file, if there is one.
  Buffer mapping;
  /// How many calls have drawn seeded numbers. Calls change nothing else here.
  atomic_ullong seededCalls;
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
  /// What the generated code wrote, if the caller gets another form of it.
  const void *internal;
  /// `spare` takes turns with `own` when outputs come back as inputs.
  Buffer own, spare;
  /// The caller's memory, if `data` is not null.
  Buffer bound;
  /// How much of that the current call has taken.
  size_t boundBytes;
  bool isWanted;
} Output;

struct onnxcc_context {
  const onnxcc_api *api;
  const onnxcc_model *model;
  const onnxcc_library *library;
  /// Itself, unless it runs the general program for another. The next three
  /// count only there.
  onnxcc_context *root;
  atomic_int state;
  Budget budget;
  onnxcc_run_options options;
  /// The outputs that the call wants, as a mask.
  uint64_t wanted;
  bool hasOutputs;

  /// How the current call failed, and where its caller wants to hear of it.
  onnxcc_status status;
  onnxcc_error *error;

  /// For the general program: its context once it has run, whether the outputs
  /// are there, and a copy of the call's inputs.
  onnxcc_context *general;
  bool isForwarded;
  onnxcc_value *given;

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
  /// The parallel loops so far, and the most tasks of one in this span.
  uint64_t jobs;
  int64_t tasks;
  /// The threads of the last loop that had several.
  int32_t lastWorkers;
  /// The direction of the next parallel loop, and of the last that alternated.
  bool isBackward, wasBackward;
  Heap heap;
  /// What lasts until the call ends, and boxes, which a loop may free earlier.
  Region lasting, boxes;
  /// The strings of this call that the model does not have.
  StringTable strings;

  /// The profile, and the tasks of each span.
  Buffer spans, spanTasks;
  size_t spanCount;
  /// What `onnxccEntropy` last gave in this call.
  uint64_t entropy;
  /// This call's place among the model's `seededCalls`, from 1, or else 0.
  uint64_t seededCall;

  /// Null until two strands have run at the same time.
  struct Strand *strands;
  /// The strand whose context this is, if any.
  struct Strand *strand;
};

typedef struct Strand {
  onnxcc_context context;
  onnxcc_error error;
  /// All its kernel calls, if the library is profiled.
  onnxcc_span summary;
  bool isOnCaller;
  /// Set once its outcome no longer matters.
  atomic_bool isAbandoned;
} Strand;
enum { StrandCount = 2 };

/// The threads that share each kernel.
static inline int32_t countThreads(const onnxcc_context *context) {
  return context->strand ? 1 : context->model->threads;
}

/// Sets `bits` in this thread's floating-point mode, and gives those that were
/// not set before, for `clearFloatMode`.
static inline uint64_t addFloatMode(uint64_t bits) {
  uint64_t added = bits ? bits & ~getFloatMode() : 0;
  if (added)
    setFloatMode(getFloatMode() | added);
  return added;
}

static inline void clearFloatMode(uint64_t bits) {
  if (bits)
    setFloatMode(getFloatMode() & ~bits);
}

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

/// Makes `buffer`, which is kept from call to call, hold at least `bytes`.
/// Growing loses its contents.
bool onnxccGrow(onnxcc_context *context, Buffer *buffer, uint64_t bytes);

static inline bool reserve(onnxcc_context *context, Buffer *buffer,
                           uint64_t bytes) {
  return (buffer->data && bytes <= buffer->capacity) ||
         onnxccGrow(context, buffer, bytes);
}

void onnxccFree(onnxcc_context *context, Buffer *buffer);

/// Whether the limit has room for so many more bytes.
static inline bool isWithinLimit(const onnxcc_context *context,
                                 uint64_t bytes) {
  const Budget *budget = &context->root->budget;
  return !budget->limit || budget->held + budget->lent + bytes <= budget->limit;
}

/// The end of a message that says why an allocation failed.
Phrase onnxccDescribeLimit(const onnxcc_context *context);

/// Fails the call because `bytes` could not be had.
void onnxccFailAllocation(onnxcc_context *context, int64_t bytes);
/// Memory that lasts until the call ends, aligned to 16 bytes. Null on failure.
void *onnxccTake(onnxcc_context *context, int64_t bytes);
void *onnxccTakeFrom(onnxcc_context *context, Region *region, int64_t bytes);
/// Frees the blocks that `later` has, and its `earlier` state had not.
void onnxccReleaseSince(onnxcc_context *context, Region later, Region earlier);

/// Drops all references to blocks.
void onnxccResetHeap(onnxcc_context *context);
/// Frees the blocks that have no reference.
void onnxccTrimHeap(onnxcc_context *context);

// Values.c

/// Checks a call's inputs and records them in the context.
onnxcc_status onnxccSetInputs(onnxcc_context *context,
                              const onnxcc_value *inputs, size_t count);
/// Frees the outputs' memory that holds none of the recorded inputs.
void onnxccFreeOldOutputs(onnxcc_context *context);

const onnxcc_value *onnxccGetOutput(const onnxcc_context *context,
                                    size_t index);
onnxcc_status onnxccBindOutput(onnxcc_context *context, size_t index,
                               void *data, size_t capacity,
                               onnxcc_error *error);

/// Fails the call with a message about an input or an output.
__attribute__((cold, format(printf, 5, 6))) onnxcc_status
onnxccRefuse(onnxcc_context *context, onnxcc_status status, const char *role,
             const char *name, const char *format, ...);

/// Checks an input, or a tensor within the input `name`, and gives its size in
/// bytes, or -1.
int64_t onnxccCheckTensor(onnxcc_context *context, const char *name,
                          const onnxcc_value_info *info,
                          const onnxcc_value *value);

/// Memory for an output whose `value` has its shape. Null on failure.
char *onnxccPlaceOutput(onnxcc_context *context, size_t index, int64_t bytes);

// Boundary.c

static inline bool isBoxed(const onnxcc_value_info *info) {
  return info->kind != ONNXCC_TENSOR || info->rank == ONNXCC_DYNAMIC;
}

/// Whether the generated code has the value in another form than the caller.
static inline bool isConverted(const onnxcc_value_info *info) {
  return isBoxed(info) || info->element_type == ONNXCC_STRING ||
         onnxcc_element_bits(info->element_type) < 8;
}

/// Checks and copies an input, and gives what the generated code reads.
const void *onnxccImport(onnxcc_context *context, const onnxcc_value_info *info,
                         const onnxcc_value *value);
onnxcc_status onnxccExport(onnxcc_context *context, size_t index);

// Boxes.c

/// The bytes of an element within the generated code.
static inline int64_t getWidth(int32_t elementType) {
  return elementType == ONNXCC_STRING
             ? 8
             : (onnxcc_element_bits(elementType) + 7) / 8;
}

static inline int64_t multiply(const int64_t *extents, int64_t count) {
  int64_t product = 1;
  for (int64_t i = 0; i < count; ++i)
    product *= extents[i];
  return product;
}

static inline const onnxcc_value *openBox(int64_t box) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (const onnxcc_value *)(uintptr_t)box;
}

/// A box with a copy of `shape` and room for the elements. Null on failure.
onnxcc_value *onnxccCreateTensor(onnxcc_context *context, int32_t elementType,
                                 int64_t rank, const int64_t *shape);

// Strings.c

bool onnxccIndexStrings(onnxcc_model *model);
onnxcc_string onnxccGetString(const onnxcc_context *context, int64_t number);

/// The number of a string, which is copied if it is new, or -1.
int64_t onnxccIntern(onnxcc_context *context, const char *data, size_t length);

/// Takes a character from the front of UTF-8 text. A byte that starts none is
/// given as its negative.
int32_t onnxccTakeCharacter(onnxcc_string *text);

// Context.c

onnxcc_status onnxccCreateContext(const onnxcc_model *model,
                                  onnxcc_context **result, onnxcc_error *error);
void onnxccDestroyContext(onnxcc_context *context);
void onnxccLimitMemory(onnxcc_context *context, size_t bytes);
void onnxccReleaseMemory(onnxcc_context *context);
size_t onnxccGetHeldMemory(const onnxcc_context *context);

/// Frees all but the outputs.
void onnxccFreeWorkingMemory(onnxcc_context *context);

// Call.c

onnxcc_status onnxccRun(onnxcc_context *context, const onnxcc_value *inputs,
                        size_t count, onnxcc_error *error);
onnxcc_status onnxccRunWith(onnxcc_context *context, const onnxcc_value *inputs,
                            size_t count, const onnxcc_run_options *options,
                            onnxcc_error *error);
int32_t onnxccCancel(onnxcc_context *context);

/// Any thread may ask. Only the calling one `mayInterrupt`.
static inline bool isCancelled(onnxcc_context *root, bool mayInterrupt) {
  if (mayInterrupt && root->options.interrupt &&
      atomic_load_explicit(&root->state, memory_order_relaxed) == Running &&
      root->options.interrupt(root->options.user))
    onnxccCancel(root);
  return atomic_load_explicit(&root->state, memory_order_relaxed) == Cancelled;
}

// Pool.c

onnxcc_status onnxccCheckThreadCount(int32_t threads, onnxcc_error *error);
onnxcc_status onnxccCreatePool(int32_t threads, onnxcc_pool **result,
                               onnxcc_error *error);

// Weights.c

/// Sets the model's `weights`. `path` may be null.
onnxcc_status onnxccFindWeights(onnxcc_model *model, const char *path,
                                onnxcc_error *error);

// Profile.c

size_t onnxccGetProfile(const onnxcc_context *context,
                        const onnxcc_span **spans);
const int64_t *onnxccGetTasks(const onnxcc_context *context);

// CPUFeatures.c

onnxcc_status onnxccCheckCPU(const onnxcc_library *library,
                             onnxcc_error *error);

#pragma GCC visibility pop

#endif // ONNXCC_LIB_RUNTIME_RUNTIME_H
