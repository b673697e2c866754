//===- Context.c - Contexts and calls -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

static size_t getRoom(const onnxcc_value_info *info) {
  return info->rank == ONNXCC_DYNAMIC ? MaxRank : (size_t)info->rank;
}

static size_t countAxes(const onnxcc_value_info *const *infos, size_t count) {
  size_t axes = 0;
  for (size_t i = 0; i < count; ++i)
    axes += getRoom(infos[i]);
  return axes;
}

static bool allocateValues(onnxcc_context *context) {
  const onnxcc_library *library = context->library;
  size_t axes = countAxes(library->inputs, library->input_count) +
                countAxes(library->outputs, library->output_count);
  // One more of each, since calloc may return null for none.
  context->inputs = calloc(library->input_count + 1, sizeof(Input));
  context->outputs = calloc(library->output_count + 1, sizeof(Output));
  context->extents = calloc(axes + 1, sizeof(int64_t));
  context->given = calloc(library->input_count + 1, sizeof(onnxcc_value));
  if (!context->inputs || !context->outputs || !context->extents ||
      !context->given)
    return false;

  int64_t *shape = context->extents;
  for (size_t i = 0; i < library->input_count; ++i) {
    context->inputs[i].shape = shape;
    shape += getRoom(library->inputs[i]);
  }
  for (size_t i = 0; i < library->output_count; ++i) {
    const onnxcc_value_info *info = library->outputs[i];
    context->outputs[i].shape = shape;
    context->outputs[i].value =
        onnxcc_tensor(info->element_type, info->rank, shape, NULL);
    shape += getRoom(info);
  }
  return true;
}

onnxcc_status onnxccCreateContext(const onnxcc_model *model,
                                  onnxcc_context **result,
                                  onnxcc_error *error) {
  *result = NULL;
  onnxcc_context *context = calloc(1, sizeof *context);
  if (context) {
    context->api = model->api;
    context->model = model;
    context->library = &model->program->library;
    if (allocateValues(context)) {
      *result = context;
      return ONNXCC_OK;
    }
    onnxccDestroyContext(context);
  }
  return onnxccReport(error, ONNXCC_OUT_OF_MEMORY, "cannot allocate a context");
}

void onnxccDestroyContext(onnxcc_context *context) {
  if (context->general)
    onnxccDestroyContext(context->general);
  if (context->outputs)
    for (size_t i = 0; i < context->library->output_count; ++i) {
      free(context->outputs[i].own.data);
      free(context->outputs[i].spare.data);
    }
  onnxccTrimHeap(&context->heap);
  free(context->spans.data);
  free(context->spanTasks.data);
  free(context->shares.data);
  free(context->scratch.data);
  free(context->arena.data);
  free(context->given);
  free(context->extents);
  free(context->outputs);
  free(context->inputs);
  free(context);
}

/// The caller's values may be outputs of the last call, which this one
/// rewrites.
static const onnxcc_value *copyInputs(onnxcc_context *context,
                                      const onnxcc_value *inputs) {
  for (size_t i = 0; i < context->library->input_count; ++i) {
    context->given[i] = inputs[i];
    if (inputs[i].rank == context->library->inputs[i]->rank)
      context->given[i].shape = context->inputs[i].shape;
  }
  return context->given;
}

static onnxcc_status runGeneral(onnxcc_context *context,
                                const onnxcc_value *inputs, size_t count,
                                onnxcc_error *error) {
  onnxcc_status status = context->general
                             ? ONNXCC_OK
                             : onnxccCreateContext(context->model->general,
                                                   &context->general, error);
  if (status)
    return status;
  for (size_t i = 0; i < context->library->output_count; ++i)
    context->general->outputs[i].bound = context->outputs[i].bound;
  context->isForwarded = true;
  return onnxccRun(context->general, inputs, count, error);
}

onnxcc_status onnxccRun(onnxcc_context *context, const onnxcc_value *inputs,
                        size_t count, onnxcc_error *error) {
  if (atomic_exchange_explicit(&context->running, true, memory_order_acquire))
    return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                        "the context is in another call; "
                        "give each calling thread its own");
  context->error = error;
  context->status = ONNXCC_OK;
  context->spanCount = 0;
  context->seededCall = 0;
  context->lasting = context->boxes = (Region){0};
  context->strings = (StringTable){0};
  context->isForwarded = false;
  if (!onnxccSetInputs(context, inputs, count)) {
    if (context->model->general)
      inputs = copyInputs(context, inputs);
    uint64_t mode = addFloatMode(context->model->floatMode);
    if (context->model->program->entry(context) && !context->status)
      ONNXCC_FAIL(context, ONNXCC_FAILED_CHECK, "the model failed");
    clearFloatMode(mode);
  }
  for (size_t i = 0; i < context->library->output_count; ++i)
    if (!context->status && context->outputs[i].internal)
      onnxccExport(context, i);
  onnxccResetHeap(&context->heap);
  onnxcc_status status = context->status;
  context->hasOutputs = !status;
  if (context->model->general &&
      (status == ONNXCC_FAILED_CHECK || status == ONNXCC_INVALID_ARGUMENT))
    status = runGeneral(context, inputs, count, error);
  atomic_store_explicit(&context->running, false, memory_order_release);
  return status;
}

const void *onnxccWeights(onnxcc_context *context) {
  return context->model->weights;
}

uint64_t onnxccEntropy(onnxcc_context *context) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  // The address tells apart the contexts that read the clock at one moment.
  uint64_t fresh = ((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) ^
                   (uint64_t)(uintptr_t)context << 16;
  return context->entropy = context->entropy * 6364136223846793005U + fresh;
}

int64_t onnxccAdvanceKey(onnxcc_context *context, int64_t key) {
  onnxcc_model *model = context->model->owner ? context->model->owner
                                              : (onnxcc_model *)context->model;
  if (!context->seededCall)
    context->seededCall = 1 + atomic_fetch_add_explicit(&model->seededCalls, 1,
                                                        memory_order_relaxed);
  return (int64_t)(((uint64_t)key + context->seededCall - 1) & INT64_MAX);
}
