//===- Call.c - One call of a model ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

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

static void noteWanted(onnxcc_context *context) {
  const uint8_t *wanted = context->root->options.wanted;
  context->wanted = 0;
  for (size_t i = 0; i < context->library->output_count; ++i) {
    context->outputs[i].isWanted = !wanted || wanted[i];
    context->wanted |= (uint64_t)context->outputs[i].isWanted
                       << (i < OnnxccLastOutputBit ? i : OnnxccLastOutputBit);
  }
}

static onnxcc_status runProgram(onnxcc_context *context,
                                const onnxcc_value **inputs, size_t count,
                                onnxcc_error *error) {
  context->error = error;
  context->status = ONNXCC_OK;
  context->spanCount = 0;
  context->seededCall = context->entropy = 0;
  context->lasting = context->boxes = (Region){0};
  context->strings = (StringTable){0};
  context->isForwarded = false;
  context->root->budget.lent = 0;
  noteWanted(context);

  if (!onnxccPoll(context) && !onnxccSetInputs(context, *inputs, count)) {
    if (context->model->general || context->budget.limit)
      *inputs = copyInputs(context, *inputs);
    uint64_t mode = addFloatMode(context->model->floatMode);
    if (context->model->program->entry(context) && !context->status)
      ONNXCC_FAIL(context, ONNXCC_FAILED_CHECK, "the model failed");
    clearFloatMode(mode);
  }
  for (size_t i = 0; i < context->library->output_count; ++i)
    if (!context->status && context->outputs[i].internal &&
        context->outputs[i].isWanted)
      onnxccExport(context, i);
  onnxccResetHeap(context);
  context->hasOutputs = !context->status;
  return context->status;
}

static onnxcc_status runPrograms(onnxcc_context *context,
                                 const onnxcc_value **inputs, size_t count,
                                 onnxcc_error *error) {
  onnxcc_status status = runProgram(context, inputs, count, error);
  if (!context->model->general ||
      (status != ONNXCC_FAILED_CHECK && status != ONNXCC_INVALID_ARGUMENT))
    return status;
  if (!context->general &&
      onnxccCreateContext(context->model->general, &context->general, error))
    return ONNXCC_OUT_OF_MEMORY;
  context->general->root = context;
  for (size_t i = 0; i < context->library->output_count; ++i)
    context->general->outputs[i].bound = context->outputs[i].bound;
  context->isForwarded = true;
  return runProgram(context->general, inputs, count, error);
}

onnxcc_status onnxccRunWith(onnxcc_context *context, const onnxcc_value *inputs,
                            size_t count, const onnxcc_run_options *options,
                            onnxcc_error *error) {
  if (options && options->size < sizeof *options)
    return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                        "the options' size is %u, expected %zu; start from "
                        "onnxcc_default_run_options()",
                        options->size, sizeof *options);
  int state = NotRunning;
  if (!atomic_compare_exchange_strong(&context->state, &state, Running))
    return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                        "the context is in another call; "
                        "give each calling thread its own");
  context->options = options ? *options : onnxcc_default_run_options();
  bool holdsMemory = context->budget.held != 0;
  onnxcc_status status = runPrograms(context, &inputs, count, error);
  // What earlier calls have left must not count against this one.
  if (status == ONNXCC_OUT_OF_MEMORY && holdsMemory && context->budget.limit) {
    onnxccFreeWorkingMemory(context);
    onnxccFreeOldOutputs(context);
    status = runPrograms(context, &inputs, count, error);
  }
  context->budget.lent = 0;
  atomic_store_explicit(&context->state, NotRunning, memory_order_release);
  return status;
}

onnxcc_status onnxccRun(onnxcc_context *context, const onnxcc_value *inputs,
                        size_t count, onnxcc_error *error) {
  return onnxccRunWith(context, inputs, count, NULL, error);
}

int32_t onnxccCancel(onnxcc_context *context) {
  int state = Running;
  return atomic_compare_exchange_strong(&context->state, &state, Cancelled) ||
         state == Cancelled;
}

int32_t onnxccPoll(onnxcc_context *context) {
  Strand *strand = context->strand;
  if (isCancelled(context->root, !strand || strand->isOnCaller) ||
      (strand &&
       atomic_load_explicit(&strand->isAbandoned, memory_order_relaxed)))
    return ONNXCC_FAIL(context, ONNXCC_CANCELLED, "the call was cancelled");
  return ONNXCC_OK;
}

int32_t onnxccIsWanted(onnxcc_context *context, uint64_t mask) {
  return (context->wanted & mask) != 0;
}

const void *onnxccWeights(onnxcc_context *context) {
  return context->model->weights;
}

uint64_t onnxccEntropy(onnxcc_context *context) {
  uint64_t fresh = context->model->seed;
  // The address tells apart the contexts that read the clock at one moment.
  if (!fresh)
    fresh = (uint64_t)onnxccNow() ^ (uint64_t)(uintptr_t)context << 16;
  else
    fresh =
        fresh * 0x9E3779B97F4A7C15U + (uint64_t)onnxccAdvanceKey(context, 0);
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
