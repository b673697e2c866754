//===- API.h - The C API of a compiled model ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every model.h holds a copy of this file and declares one function,
// `NAME_library`. All else is reached through the table in its result, so any
// number of models, from any releases, can share a program.
//
// Releases only append: constants, and fields of structs that start with
// `size`.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_RUNTIME_API_H
#define ONNXCC_RUNTIME_API_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-*,readability-identifier-naming)

/// Grows when a release adds to this file.
#define ONNXCC_API_VERSION 2

/// What a call returns. Anything but zero is a failure.
typedef int32_t onnxcc_status;
enum {
  ONNXCC_OK = 0,
  /// An input, an option or a bound output is not what the model needs.
  ONNXCC_INVALID_ARGUMENT = 1,
  /// A node cannot work on these inputs: an index is out of range, say.
  ONNXCC_FAILED_CHECK = 2,
  ONNXCC_OUT_OF_MEMORY = 3,
  /// The library was compiled for instructions that this CPU lacks.
  ONNXCC_UNSUPPORTED_CPU = 4,
  /// The request needs something that this library does not offer.
  ONNXCC_UNSUPPORTED = 5,
  /// The weights file is missing, or is not the one for this library.
  ONNXCC_BAD_WEIGHTS = 6,
  /// The call was ended by `onnxcc_cancel`, or by its `interrupt`.
  ONNXCC_CANCELLED = 7
};

/// Filled by a call that fails. Pass null to do without the message.
typedef struct onnxcc_error {
  onnxcc_status status;
  char message[1020];
} onnxcc_error;

/// Element types, numbered as in ONNX's `TensorProto.DataType`. Those narrower
/// than a byte are packed, first element in the lowest bits.
enum {
  ONNXCC_FLOAT = 1,
  ONNXCC_UINT8 = 2,
  ONNXCC_INT8 = 3,
  ONNXCC_UINT16 = 4,
  ONNXCC_INT16 = 5,
  ONNXCC_INT32 = 6,
  ONNXCC_INT64 = 7,
  /// Each element is an `onnxcc_string`. In outputs, a zero byte follows each.
  ONNXCC_STRING = 8,
  /// One byte, 0 or 1.
  ONNXCC_BOOL = 9,
  ONNXCC_FLOAT16 = 10,
  ONNXCC_DOUBLE = 11,
  ONNXCC_UINT32 = 12,
  ONNXCC_UINT64 = 13,
  ONNXCC_COMPLEX64 = 14,
  ONNXCC_COMPLEX128 = 15,
  ONNXCC_BFLOAT16 = 16,
  ONNXCC_FLOAT8E4M3FN = 17,
  ONNXCC_FLOAT8E4M3FNUZ = 18,
  ONNXCC_FLOAT8E5M2 = 19,
  ONNXCC_FLOAT8E5M2FNUZ = 20,
  ONNXCC_UINT4 = 21,
  ONNXCC_INT4 = 22,
  ONNXCC_FLOAT4E2M1 = 23,
  ONNXCC_FLOAT8E8M0 = 24,
  ONNXCC_UINT2 = 25,
  ONNXCC_INT2 = 26,
  ONNXCC_FLOAT6E2M3 = 27,
  ONNXCC_FLOAT6E3M2 = 28
};

/// Kinds of value, and what `onnxcc_value.data` points at for each.
enum {
  /// The elements, in row-major order.
  ONNXCC_TENSOR = 1,
  /// `count` values.
  ONNXCC_SEQUENCE = 2,
  /// `count` values, which is 0 or 1.
  ONNXCC_OPTIONAL = 3,
  /// Two tensors of `count` elements: the keys, then the values.
  ONNXCC_MAP = 4
};

typedef struct onnxcc_string {
  const char *data;
  size_t length;
} onnxcc_string;

/// An input or an output. It owns nothing, and its size never changes.
typedef struct onnxcc_value {
  int32_t kind;
  /// These three describe a tensor.
  int32_t element_type;
  int64_t rank;
  const int64_t *shape;
  const void *data;
  /// The length of any other kind of value.
  int64_t count;
  /// Must be zero.
  uint64_t reserved[3];
} onnxcc_value;

/// In a declared shape or rank: only known at run time.
#define ONNXCC_DYNAMIC (-1)

/// What the model declares about an input or an output.
typedef struct onnxcc_value_info {
  uint32_t size;
  int32_t kind;
  /// Of a tensor's elements, or of a map's keys.
  int32_t element_type;
  int32_t rank;
  const char *name;
  const int64_t *shape;
  /// For each axis the name of its size, or "".
  const char *const *dim_names;
  /// What a sequence, an optional or a map holds. Null for a tensor.
  const struct onnxcc_value_info *element;
  /// For an output that may be bound to the memory of an input, which it then
  /// updates in place: that input's index. Otherwise -1.
  int64_t updated_input;
} onnxcc_value_info;

typedef struct onnxcc_property {
  const char *key;
  const char *value;
} onnxcc_property;

/// A compiled model's description of itself. It is constant, and can be read on
/// any CPU.
typedef struct onnxcc_library {
  uint32_t size;
  /// The `ONNXCC_API_VERSION` of the release that compiled it.
  uint32_t api_version;
  const struct onnxcc_api *api;
  /// The prefix of its symbol.
  const char *name;
  const char *compiler_version;
  /// The target, in LLVM's spelling.
  const char *triple;
  const char *cpu;
  const char *features;
  size_t input_count;
  const onnxcc_value_info *const *inputs;
  size_t output_count;
  const onnxcc_value_info *const *outputs;
  /// Further facts about the model, as text.
  size_t property_count;
  const onnxcc_property *properties;
  uint64_t weight_bytes;
} onnxcc_library;

/// Threads to run on. Get one from `onnxcc_create_pool`, or fill one in to lend
/// the models your own threads.
typedef struct onnxcc_pool {
  uint32_t size;
  /// How many can work at once, the calling thread included.
  int32_t threads;
  /// Calls `work(job, w)` at most once for each `w` below `workers`, on any
  /// threads, and returns when those calls have. Any one call finishes the job
  /// alone, so all the others may be left out. Several threads may be in `run`
  /// at once.
  void (*run)(struct onnxcc_pool *pool, void (*work)(void *job, int32_t w),
              void *job, int32_t workers);
  /// Called only by `onnxcc_destroy_pool`. May be null.
  void (*destroy)(struct onnxcc_pool *pool);
  void *user;
} onnxcc_pool;

enum {
  /// Within a call, subnormal operands and results count as zero, which some
  /// CPUs compute much faster. Each thread's own mode is restored afterwards.
  ONNXCC_FLUSH_SUBNORMALS = 1
};

/// Start from `onnxcc_default_options()`.
typedef struct onnxcc_options {
  uint32_t size;
  /// The most threads that one call uses, its caller included. Zero means the
  /// whole pool, or without one, every core that the process may use.
  int32_t threads;
  /// Must outlive the model. If null, the model has a pool of its own.
  onnxcc_pool *pool;
  /// For a library with a weights file. If null, it is beside the library.
  const char *weights_path;
  /// Zero, or `ONNXCC_FLUSH_SUBNORMALS`.
  uint64_t flags;
  /// Unless it is zero, random operators without a seed of their own give the
  /// same numbers each time that the program runs.
  uint64_t seed;
} onnxcc_options;

/// For one call. Start from `onnxcc_default_run_options()`. A library of API
/// version 1 ignores them.
typedef struct onnxcc_run_options {
  uint32_t size;
  /// Null, or for each output whether it is wanted. Kernels that only the
  /// others need are skipped.
  const uint8_t *wanted;
  /// If not null, it is called very often, on the calling thread. The call
  /// ends once it returns anything but zero.
  int32_t (*interrupt)(void *user);
  /// If not null, it is asked for the memory of each wanted numeric tensor that
  /// is not bound, perhaps twice. Null leaves that to the context.
  void *(*allocate)(void *user, size_t output, size_t bytes);
  void *user;
} onnxcc_run_options;

/// One call of a kernel. Its size never changes.
typedef struct onnxcc_span {
  const char *kernel;
  /// The nodes that were fused into it, as text.
  const char *nodes;
  /// Floating-point operations as the model states them, and the terms of its
  /// sums of products, which are two operations each.
  int64_t operations, multiply_adds;
  /// The size of the operands and results.
  int64_t bytes;
  /// On the monotonic clock.
  int64_t begin_ns, end_ns;
} onnxcc_span;

/// A model that is ready to run. Immutable: any threads may share it.
typedef struct onnxcc_model onnxcc_model;

/// The memory of one call at a time. Make one for each calling thread.
typedef struct onnxcc_context onnxcc_context;

/// Behind the functions below. Models and contexts start with a pointer to it.
typedef struct onnxcc_api {
  uint32_t size;
  onnxcc_status (*create_model)(const onnxcc_library *, const onnxcc_options *,
                                onnxcc_model **, onnxcc_error *);
  void (*destroy_model)(onnxcc_model *);
  int32_t (*thread_count)(const onnxcc_model *);
  onnxcc_status (*create_context)(const onnxcc_model *, onnxcc_context **,
                                  onnxcc_error *);
  void (*destroy_context)(onnxcc_context *);
  onnxcc_status (*run)(onnxcc_context *, const onnxcc_value *, size_t,
                       onnxcc_error *);
  const onnxcc_value *(*output)(const onnxcc_context *, size_t);
  onnxcc_status (*bind_output)(onnxcc_context *, size_t, void *, size_t,
                               onnxcc_error *);
  onnxcc_status (*create_pool)(int32_t, onnxcc_pool **, onnxcc_error *);
  size_t (*profile)(const onnxcc_context *, const onnxcc_span **);
  /// The rest is from API version 2.
  const int64_t *(*profile_tasks)(const onnxcc_context *);
  onnxcc_status (*run_with)(onnxcc_context *, const onnxcc_value *, size_t,
                            const onnxcc_run_options *, onnxcc_error *);
  int32_t (*cancel)(onnxcc_context *);
  void (*limit_memory)(onnxcc_context *, size_t);
  void (*release_memory)(onnxcc_context *);
  size_t (*held_memory)(const onnxcc_context *);
} onnxcc_api;

#define ONNXCC_API_OF(handle)                                                  \
  (*(const onnxcc_api *const *)(const void *)(handle))
#define ONNXCC_API_HAS(handle, field)                                          \
  (ONNXCC_API_OF(handle)->size > offsetof(onnxcc_api, field))

/// The standard's name for an element type, such as "float".
static inline const char *onnxcc_element_name(int32_t element_type) {
  // clang-format off
  static const char *const names[] = {
      "undefined", "float", "uint8", "int8", "uint16", "int16", "int32",
      "int64", "string", "bool", "float16", "double", "uint32", "uint64",
      "complex64", "complex128", "bfloat16", "float8e4m3fn", "float8e4m3fnuz",
      "float8e5m2", "float8e5m2fnuz", "uint4", "int4", "float4e2m1",
      "float8e8m0", "uint2", "int2", "float6e2m3", "float6e3m2"};
  // clang-format on
  return names[(uint32_t)element_type <= ONNXCC_FLOAT6E3M2 ? element_type : 0];
}

/// The width of an element in memory, or 0 for an unknown type.
static inline int32_t onnxcc_element_bits(int32_t element_type) {
  // clang-format off
  static const uint8_t bits[] = {
      0, 32, 8, 8, 16, 16, 32, 64, 8 * sizeof(onnxcc_string), 8, 16, 64, 32, 64,
      64, 128, 16, 8, 8, 8, 8, 4, 4, 4, 8, 2, 2, 6, 6};
  // clang-format on
  return bits[(uint32_t)element_type <= ONNXCC_FLOAT6E3M2 ? element_type : 0];
}

static inline onnxcc_value onnxcc_tensor(int32_t element_type, int64_t rank,
                                         const int64_t *shape,
                                         const void *data) {
  onnxcc_value value = {ONNXCC_TENSOR, element_type, rank, shape, data, 0, {0}};
  return value;
}

static inline onnxcc_options onnxcc_default_options(void) {
  onnxcc_options options = {sizeof(onnxcc_options), 0, NULL, NULL, 0, 0};
  return options;
}

static inline onnxcc_run_options onnxcc_default_run_options(void) {
  onnxcc_run_options options = {sizeof options, NULL, NULL, NULL, NULL};
  return options;
}

/// `options` may be null. Like all that create, it stores null if it fails.
static inline onnxcc_status onnxcc_create_model(const onnxcc_library *library,
                                                const onnxcc_options *options,
                                                onnxcc_model **model,
                                                onnxcc_error *error) {
  return library->api->create_model(library, options, model, error);
}

/// Destroy its contexts first. Like all that destroy, it accepts null.
static inline void onnxcc_destroy_model(onnxcc_model *model) {
  if (model)
    ONNXCC_API_OF(model)->destroy_model(model);
}

/// The most threads that one call uses.
static inline int32_t onnxcc_thread_count(const onnxcc_model *model) {
  return ONNXCC_API_OF(model)->thread_count(model);
}

static inline onnxcc_status onnxcc_create_context(const onnxcc_model *model,
                                                  onnxcc_context **context,
                                                  onnxcc_error *error) {
  return ONNXCC_API_OF(model)->create_context(model, context, error);
}

static inline void onnxcc_destroy_context(onnxcc_context *context) {
  if (context)
    ONNXCC_API_OF(context)->destroy_context(context);
}

/// Runs the model on `inputs`, which are in the order of `library->inputs` and
/// may be outputs of the call before. A failure leaves the context usable.
static inline onnxcc_status onnxcc_run(onnxcc_context *context,
                                       const onnxcc_value *inputs,
                                       size_t input_count,
                                       onnxcc_error *error) {
  return ONNXCC_API_OF(context)->run(context, inputs, input_count, error);
}

static inline onnxcc_status onnxcc_run_with(onnxcc_context *context,
                                            const onnxcc_value *inputs,
                                            size_t input_count,
                                            const onnxcc_run_options *options,
                                            onnxcc_error *error) {
  return ONNXCC_API_HAS(context, run_with)
             ? ONNXCC_API_OF(context)->run_with(context, inputs, input_count,
                                                options, error)
             : onnxcc_run(context, inputs, input_count, error);
}

/// Makes the context's running call return soon, and gives whether there is
/// one. Any thread may call this, and so may a signal handler.
static inline int32_t onnxcc_cancel(onnxcc_context *context) {
  return ONNXCC_API_HAS(context, cancel) &&
         ONNXCC_API_OF(context)->cancel(context);
}

/// Makes later calls fail that need more than `bytes` for their working memory
/// and their outputs. Zero lifts the limit. If it holds more, it releases all.
static inline onnxcc_status onnxcc_limit_memory(onnxcc_context *context,
                                                size_t bytes) {
  if (!ONNXCC_API_HAS(context, limit_memory))
    return bytes ? ONNXCC_UNSUPPORTED : ONNXCC_OK;
  ONNXCC_API_OF(context)->limit_memory(context, bytes);
  return ONNXCC_OK;
}

/// Gives the context's memory back to the system, with the last call's outputs.
static inline void onnxcc_release_memory(onnxcc_context *context) {
  if (ONNXCC_API_HAS(context, release_memory))
    ONNXCC_API_OF(context)->release_memory(context);
}

/// The bytes that it holds between calls.
static inline size_t onnxcc_held_memory(const onnxcc_context *context) {
  return ONNXCC_API_HAS(context, held_memory)
             ? ONNXCC_API_OF(context)->held_memory(context)
             : 0;
}

/// An output of the last call, valid until the next. Null if that call failed
/// or did not want it, or if there is no such output.
static inline const onnxcc_value *onnxcc_output(const onnxcc_context *context,
                                                size_t index) {
  return ONNXCC_API_OF(context)->output(context, index);
}

/// Makes later calls write a numeric tensor into `data`, and fail if it needs
/// more than `capacity` bytes. Null returns to the context's own memory.
static inline onnxcc_status onnxcc_bind_output(onnxcc_context *context,
                                               size_t index, void *data,
                                               size_t capacity,
                                               onnxcc_error *error) {
  return ONNXCC_API_OF(context)->bind_output(context, index, data, capacity,
                                             error);
}

/// The kernel calls of the last run, valid until the next, and their number.
/// There are none unless the library was compiled with `--profile`.
static inline size_t onnxcc_profile(const onnxcc_context *context,
                                    const onnxcc_span **spans) {
  return ONNXCC_API_OF(context)->profile(context, spans);
}

/// For each of those spans, the tasks that its kernel had for the threads. Null
/// for a library that does not count them.
static inline const int64_t *
onnxcc_profile_tasks(const onnxcc_context *context) {
  return ONNXCC_API_HAS(context, profile_tasks)
             ? ONNXCC_API_OF(context)->profile_tasks(context)
             : NULL;
}

/// Makes a pool that models of any library can share. Zero threads means every
/// core that the process may use. `library` must stay loaded while it lives.
static inline onnxcc_status onnxcc_create_pool(const onnxcc_library *library,
                                               int32_t threads,
                                               onnxcc_pool **pool,
                                               onnxcc_error *error) {
  return library->api->create_pool(threads, pool, error);
}

static inline void onnxcc_destroy_pool(onnxcc_pool *pool) {
  if (pool && pool->destroy)
    pool->destroy(pool);
}

/// For `dlsym`: whatever its name, a shared library also exports its
/// `NAME_library` function as this symbol.
#define ONNXCC_LIBRARY_SYMBOL "onnxcc_get_library"
typedef const onnxcc_library *(*onnxcc_library_function)(void);

// NOLINTEND(modernize-*,readability-identifier-naming)

#ifdef __cplusplus
}
#endif

#endif // ONNXCC_RUNTIME_API_H
