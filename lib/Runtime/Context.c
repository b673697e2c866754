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
    context->root = context;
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

void onnxccFreeWorkingMemory(onnxcc_context *context) {
  if (context->general)
    onnxccFreeWorkingMemory(context->general);
  for (size_t i = 0; context->strands && i < StrandCount; ++i)
    onnxccFreeWorkingMemory(&context->strands[i].context);
  onnxccTrimHeap(context);
  onnxccFree(context, &context->shares);
  onnxccFree(context, &context->scratch);
  onnxccFree(context, &context->arena);
}

void onnxccReleaseMemory(onnxcc_context *context) {
  if (context->general)
    onnxccReleaseMemory(context->general);
  onnxccFreeWorkingMemory(context);
  for (size_t i = 0; context->outputs && i < context->library->output_count;
       ++i) {
    onnxccFree(context, &context->outputs[i].own);
    onnxccFree(context, &context->outputs[i].spare);
  }
  onnxccFree(context, &context->spans);
  onnxccFree(context, &context->spanTasks);
  context->spanCount = 0;
  context->hasOutputs = false;
}

void onnxccLimitMemory(onnxcc_context *context, size_t bytes) {
  context->budget.limit = bytes;
  if (!isWithinLimit(context, 0))
    onnxccReleaseMemory(context);
}

size_t onnxccGetHeldMemory(const onnxcc_context *context) {
  return context->budget.held;
}

void onnxccDestroyContext(onnxcc_context *context) {
  onnxccReleaseMemory(context);
  if (context->general)
    onnxccDestroyContext(context->general);
  free(context->strands);
  free(context->given);
  free(context->extents);
  free(context->outputs);
  free(context->inputs);
  free(context);
}
