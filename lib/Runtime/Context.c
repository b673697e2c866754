//===- Context.c - Contexts and calls -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

static size_t countAxes(const onnxcc_value_info *const *infos, size_t count) {
  size_t axes = 0;
  for (size_t i = 0; i < count; ++i)
    axes += (size_t)infos[i]->rank;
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
  if (!context->inputs || !context->outputs || !context->extents)
    return false;

  int64_t *shape = context->extents;
  for (size_t i = 0; i < library->input_count; ++i) {
    context->inputs[i].shape = shape;
    shape += library->inputs[i]->rank;
  }
  for (size_t i = 0; i < library->output_count; ++i) {
    const onnxcc_value_info *info = library->outputs[i];
    context->outputs[i].shape = shape;
    context->outputs[i].value =
        onnxcc_tensor(info->element_type, info->rank, shape, NULL);
    shape += info->rank;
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
  if (context->outputs)
    for (size_t i = 0; i < context->library->output_count; ++i) {
      free(context->outputs[i].own.data);
      free(context->outputs[i].spare.data);
    }
  onnxccTrimHeap(&context->heap);
  free(context->spans.data);
  free(context->shares.data);
  free(context->scratch.data);
  free(context->arena.data);
  free(context->extents);
  free(context->outputs);
  free(context->inputs);
  free(context);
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
  context->rest.capacity = 0;
  context->strings = (StringTable){0};
  if (!onnxccSetInputs(context, inputs, count) &&
      context->model->program->entry(context) && !context->status)
    ONNXCC_FAIL(context, ONNXCC_FAILED_CHECK, "the model failed");
  for (size_t i = 0; i < context->library->output_count; ++i)
    if (!context->status && context->outputs[i].internal)
      onnxccExport(context, i);
  onnxccResetHeap(&context->heap);
  onnxcc_status status = context->status;
  context->hasOutputs = !status;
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
  onnxcc_model *model = (onnxcc_model *)context->model;
  if (!context->seededCall)
    context->seededCall = 1 + atomic_fetch_add_explicit(&model->seededCalls, 1,
                                                        memory_order_relaxed);
  return (int64_t)(((uint64_t)key + context->seededCall - 1) & INT64_MAX);
}
