//===- Model.c - Models, and the table of the C API -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

static uint64_t getFlags(const onnxcc_options *options) {
  return options->size < offsetof(onnxcc_options, seed) ? 0 : options->flags;
}

/// Accepts the options of earlier releases, and of later ones whose additions
/// are left at zero.
static onnxcc_status checkOptions(const onnxcc_options *options,
                                  onnxcc_error *error) {
  if (options->size < offsetof(onnxcc_options, weights_path))
    return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                        "the options' size is %u, expected %zu; start from "
                        "onnxcc_default_options()",
                        options->size, sizeof *options);
  bool isNewer = getFlags(options) & ~(uint64_t)ONNXCC_FLUSH_SUBNORMALS;
  for (size_t i = sizeof *options; i < options->size; ++i)
    isNewer |= ((const char *)options)[i] != 0;
  if (isNewer)
    return onnxccReport(error, ONNXCC_UNSUPPORTED,
                        "an option is newer than this library's API "
                        "version %d",
                        ONNXCC_API_VERSION);
  const onnxcc_pool *pool = options->pool;
  if (pool && (pool->size < sizeof *pool || pool->threads < 1 || !pool->run))
    return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                        "the pool needs its size, a positive thread count "
                        "and a run function");
  return onnxccCheckThreadCount(options->threads, error);
}

static onnxcc_status chooseThreads(onnxcc_model *model,
                                   const onnxcc_options *options,
                                   onnxcc_error *error) {
  model->threads = options->threads;
  if (options->pool) {
    model->pool = options->pool;
    if (!model->threads || model->threads > model->pool->threads)
      model->threads = model->pool->threads;
    if (model->threads > MaxThreads)
      model->threads = MaxThreads;
    return ONNXCC_OK;
  }
  if (!model->threads)
    model->threads = onnxccCountCPUs();
  if (model->threads == 1)
    return ONNXCC_OK;
  model->ownsPool = true;
  return onnxccCreatePool(model->threads, &model->pool, error);
}

static void destroyModel(onnxcc_model *model) {
  if (model->general)
    destroyModel(model->general);
  if (model->ownsPool)
    onnxcc_destroy_pool(model->pool);
  if (model->mapping.data)
    onnxccUnmapFile(model->mapping);
  free(model->strings.strings);
  free(model->strings.slots);
  free(model);
}

static onnxcc_status createModel(const onnxcc_library *library,
                                 const onnxcc_options *options,
                                 onnxcc_model **result, onnxcc_error *error) {
  *result = NULL;
  onnxcc_options defaults = onnxcc_default_options();
  if (!options)
    options = &defaults;
  onnxcc_status status = checkOptions(options, error);
  if (!status)
    status = onnxccCheckCPU(library, error);
  if (status)
    return status;

  onnxcc_model *model = calloc(1, sizeof *model);
  if (!model)
    return onnxccReport(error, ONNXCC_OUT_OF_MEMORY, "cannot allocate a model");
  model->api = &onnxccApi;
  model->floatMode = getFlags(options) ? FlushingMode : 0;
  model->seed = options->size < sizeof *options ? 0 : options->seed;
  model->program = (const OnnxccProgram *)library;
  status = onnxccIndexStrings(model) ? chooseThreads(model, options, error)
                                     : onnxccReport(error, ONNXCC_OUT_OF_MEMORY,
                                                    "cannot allocate a model");
  const char *weights = options->size < offsetof(onnxcc_options, flags)
                            ? NULL
                            : options->weights_path;
  if (!status)
    status = onnxccFindWeights(model, weights, error);
  if (!status && model->program->general) {
    onnxcc_options shared = {sizeof shared, model->threads,    model->pool,
                             weights,       getFlags(options), model->seed};
    status = createModel(&model->program->general->library, &shared,
                         &model->general, error);
    if (!status)
      model->general->owner = model;
  }
  if (status)
    destroyModel(model);
  else
    *result = model;
  return status;
}

static int32_t threadCount(const onnxcc_model *model) { return model->threads; }

const onnxcc_api onnxccApi = {
    .size = sizeof(onnxcc_api),
    .create_model = createModel,
    .destroy_model = destroyModel,
    .thread_count = threadCount,
    .create_context = onnxccCreateContext,
    .destroy_context = onnxccDestroyContext,
    .run = onnxccRun,
    .output = onnxccGetOutput,
    .bind_output = onnxccBindOutput,
    .create_pool = onnxccCreatePool,
    .profile = onnxccGetProfile,
    .profile_tasks = onnxccGetTasks,
    .run_with = onnxccRunWith,
    .cancel = onnxccCancel,
    .limit_memory = onnxccLimitMemory,
    .release_memory = onnxccReleaseMemory,
    .held_memory = onnxccGetHeldMemory,
};
