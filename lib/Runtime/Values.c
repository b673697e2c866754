//===- Values.c - Inputs and outputs --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

/// The size of a tensor, or -1 if an extent is negative or the size absurd.
static int64_t tensorBytes(int32_t type, int64_t rank, const int64_t *shape) {
  int64_t bits = onnxcc_element_bits(type);
  bool empty = false;
  for (int64_t axis = 0; axis < rank; ++axis) {
    // The strides of an empty tensor must not overflow either.
    if (shape[axis] == 0)
      empty = true;
    else if (shape[axis] < 0 ||
             __builtin_mul_overflow(bits, shape[axis], &bits))
      return -1;
  }
  if (empty)
    return 0;
  return bits / 8 < ONNXCC_MAX_BYTES ? (bits + 7) / 8 : -1;
}

static bool overlaps(const Input *input, uintptr_t begin, uintptr_t end) {
  uintptr_t data = (uintptr_t)input->data;
  return input->bytes && begin < end && data < end &&
         begin < data + input->bytes;
}

onnxcc_status onnxccRefuse(onnxcc_context *context, onnxcc_status status,
                           const char *role, const char *name,
                           const char *format, ...) {
  char cause[3 * sizeof(Phrase)];
  va_list values;
  va_start(values, format);
  vsnprintf(cause, sizeof cause, format, values);
  va_end(values);
  return ONNXCC_FAIL(context, status, "%s %s %s", role, onnxccQuote(name).text,
                     cause);
}

static const char *whyNoSize(int64_t rank, const int64_t *shape) {
  for (int64_t axis = 0; axis < rank; ++axis)
    if (shape[axis] < 0)
      return "has a negative extent";
  return "is too large";
}

int64_t onnxccCheckTensor(onnxcc_context *context, const char *name,
                          const onnxcc_value_info *info,
                          const onnxcc_value *value) {
#define REFUSE(...)                                                            \
  (onnxccRefuse(context, ONNXCC_INVALID_ARGUMENT, "input", name, __VA_ARGS__), \
   -1)
  if (value->kind != ONNXCC_TENSOR)
    return REFUSE("has kind %d, expected a tensor (%d)", value->kind,
                  ONNXCC_TENSOR);
  if (value->reserved[0] | value->reserved[1] | value->reserved[2])
    return REFUSE("has reserved fields that are not zero");
  if (value->element_type != info->element_type)
    return REFUSE("has element type %s, expected %s",
                  onnxcc_element_name(value->element_type),
                  onnxcc_element_name(info->element_type));
  if (info->rank != ONNXCC_DYNAMIC && value->rank != info->rank)
    return REFUSE(
        "has rank %lld, expected rank %d with shape %s", (long long)value->rank,
        info->rank,
        onnxccShapeText(info->rank, info->shape, info->dim_names).text);
  if (value->rank < 0 || value->rank > MaxRank)
    return REFUSE("has rank %lld, expected 0 to %d", (long long)value->rank,
                  MaxRank);
  if (value->rank && !value->shape)
    return REFUSE("has a null shape");
  for (int32_t axis = 0; axis < info->rank; ++axis)
    if (value->shape[axis] != info->shape[axis] &&
        info->shape[axis] != ONNXCC_DYNAMIC)
      return REFUSE(
          "has shape %s, expected %s",
          onnxccShapeText(info->rank, value->shape, NULL).text,
          onnxccShapeText(info->rank, info->shape, info->dim_names).text);
  int64_t bytes = tensorBytes(info->element_type, value->rank, value->shape);
  if (bytes < 0)
    return REFUSE("has shape %s, which %s",
                  onnxccShapeText(value->rank, value->shape, NULL).text,
                  whyNoSize(value->rank, value->shape));
  if (bytes && !value->data)
    return REFUSE("has null data, expected %lld bytes", (long long)bytes);
  return bytes;
#undef REFUSE
}

static onnxcc_status setInput(onnxcc_context *context, size_t index,
                              const onnxcc_value *value) {
  const onnxcc_value_info *info = context->library->inputs[index];
  Input *input = &context->inputs[index];
  onnxcc_value scalar;
  if (context->model->program->takesList[index] && value->rank == 1 &&
      value->shape && value->shape[0] == 1) {
    scalar = *value;
    scalar.rank = 0;
    value = &scalar;
  }
  if (isConverted(info)) {
    input->data = onnxccImport(context, info, value);
  } else {
    static const _Alignas(OnnxccAlignment) char nothing[OnnxccAlignment] = {0};
    input->bytes = (size_t)onnxccCheckTensor(context, info->name, info, value);
    input->data = input->bytes ? value->data : nothing;
  }
  for (int32_t axis = 0; axis < info->rank && !context->status; ++axis)
    input->shape[axis] = value->shape[axis];
  return context->status;
}

/// Whether an input may be one of the last call's outputs. Testing the range
/// around all of those keeps this linear; a false alarm only costs memory.
static bool mayReadOutputs(const onnxcc_context *context) {
  uintptr_t begin = UINTPTR_MAX, end = 0;
  for (size_t i = 0; i < context->library->output_count; ++i) {
    const Buffer *own = &context->outputs[i].own;
    uintptr_t data = (uintptr_t)own->data;
    if (data && data < begin)
      begin = data;
    if (data + own->capacity > end)
      end = data + own->capacity;
  }
  for (size_t i = 0; i < context->library->input_count; ++i)
    if (overlaps(&context->inputs[i], begin, end))
      return true;
  return false;
}

onnxcc_status onnxccSetInputs(onnxcc_context *context,
                              const onnxcc_value *inputs, size_t count) {
  if (count != context->library->input_count)
    return ONNXCC_FAIL(context, ONNXCC_INVALID_ARGUMENT,
                       "the number of inputs is %zu, expected %zu", count,
                       context->library->input_count);
  if (count && !inputs)
    return ONNXCC_FAIL(context, ONNXCC_INVALID_ARGUMENT,
                       "the array of inputs is null");
  for (size_t i = 0; i < count; ++i)
    if (setInput(context, i, &inputs[i]))
      return context->status;

  for (size_t i = 0; i < context->library->output_count; ++i)
    context->outputs[i].boundBytes = 0;
  if (mayReadOutputs(context))
    for (size_t i = 0; i < context->library->output_count; ++i) {
      Output *output = &context->outputs[i];
      Buffer read = output->own;
      output->own = output->spare;
      output->spare = read;
    }
  return ONNXCC_OK;
}

void onnxccFreeOldOutputs(onnxcc_context *context) {
  if (context->general)
    onnxccFreeOldOutputs(context->general);
  // Inputs that were copied may have been outputs, which a repeat reads again.
  const onnxcc_context *root = context->root;
  for (size_t i = 0; i < root->library->input_count; ++i)
    if (isConverted(root->library->inputs[i]))
      return;
  for (size_t i = 0; i < 2 * context->library->output_count; ++i) {
    Output *output = &context->outputs[i / 2];
    Buffer *buffer = i % 2 ? &output->spare : &output->own;
    uintptr_t begin = (uintptr_t)buffer->data;
    bool isRead = false;
    for (size_t j = 0; j < root->library->input_count; ++j)
      isRead |= overlaps(&root->inputs[j], begin, begin + buffer->capacity);
    if (!isRead)
      onnxccFree(context, buffer);
  }
}

const void *onnxccInput(onnxcc_context *context, int64_t index) {
  return context->inputs[index].data;
}

int64_t onnxccInputDim(onnxcc_context *context, int64_t index, int64_t axis) {
  return context->inputs[index].shape[axis];
}

static onnxcc_status checkBinding(onnxcc_context *context,
                                  const onnxcc_value_info *info, Output *output,
                                  size_t bytes) {
  if (bytes > output->bound.capacity)
    return onnxccRefuse(
        context, ONNXCC_INVALID_ARGUMENT, "output", info->name,
        "has shape %s and needs %zu bytes, but is bound to %zu",
        onnxccShapeText(output->value.rank, output->shape, NULL).text, bytes,
        output->bound.capacity);
  uintptr_t begin = (uintptr_t)output->bound.data;
  for (size_t i = 0; i < context->library->input_count; ++i)
    if (overlaps(&context->inputs[i], begin, begin + bytes) &&
        !((int64_t)i == info->updated_input &&
          context->inputs[i].data == output->bound.data))
      return onnxccRefuse(context, ONNXCC_INVALID_ARGUMENT, "output",
                          info->name,
                          "is bound to memory that overlaps input %s",
                          onnxccQuote(context->library->inputs[i]->name).text);
  for (size_t i = 0; i < context->library->output_count; ++i) {
    const Output *other = &context->outputs[i];
    Input taken = {.data = other->bound.data, .bytes = other->boundBytes};
    if (other != output && overlaps(&taken, begin, begin + bytes))
      return onnxccRefuse(context, ONNXCC_INVALID_ARGUMENT, "output",
                          info->name,
                          "is bound to memory that overlaps output %s",
                          onnxccQuote(context->library->outputs[i]->name).text);
  }
  output->boundBytes = bytes;
  return ONNXCC_OK;
}

static bool isNumeric(const onnxcc_value_info *info) {
  return info->kind == ONNXCC_TENSOR && info->element_type != ONNXCC_STRING;
}

char *onnxccPlaceOutput(onnxcc_context *context, size_t index, int64_t bytes) {
  const onnxcc_value_info *info = context->library->outputs[index];
  Output *output = &context->outputs[index];
  if (output->bound.data)
    return checkBinding(context, info, output, (size_t)bytes)
               ? NULL
               : output->bound.data;
  const onnxcc_run_options *options = &context->root->options;
  if (options->allocate && output->isWanted && isNumeric(info) &&
      isWithinLimit(context, (size_t)bytes)) {
    char *lent = options->allocate(options->user, index, (size_t)bytes);
    if (lent) {
      context->root->budget.lent += (size_t)bytes;
      return lent;
    }
  }
  if (reserve(context, &output->own, (uint64_t)bytes))
    return output->own.data;
  onnxccRefuse(context, ONNXCC_OUT_OF_MEMORY, "output", info->name,
               "has shape %s: cannot allocate %lld bytes%s",
               onnxccShapeText(output->value.rank, output->shape, NULL).text,
               (long long)bytes, onnxccDescribeLimit(context).text);
  return NULL;
}

void *onnxccOutput(onnxcc_context *context, int64_t index,
                   const int64_t *extents) {
  const onnxcc_value_info *info = context->library->outputs[index];
  Output *output = &context->outputs[index];
  for (int32_t axis = 0; axis < info->rank; ++axis)
    output->shape[axis] = extents[axis];

  int32_t type = isBoxed(info) ? ONNXCC_INT64 : info->element_type;
  int64_t bytes = tensorBytes(type, info->rank, extents);
  void *data = NULL;
  if (bytes < 0)
    onnxccRefuse(context, ONNXCC_FAILED_CHECK, "output", info->name,
                 "has shape %s, which %s",
                 onnxccShapeText(info->rank, extents, NULL).text,
                 whyNoSize(info->rank, extents));
  else if (isConverted(info))
    output->internal = data =
        onnxccTake(context, multiply(extents, info->rank) * getWidth(type));
  else
    output->value.data = data =
        onnxccPlaceOutput(context, (size_t)index, bytes);
  return data;
}

const onnxcc_value *onnxccGetOutput(const onnxcc_context *context,
                                    size_t index) {
  if (context->isForwarded)
    context = context->general;
  if (!context->hasOutputs || index >= context->library->output_count ||
      !context->outputs[index].isWanted)
    return NULL;
  return &context->outputs[index].value;
}

onnxcc_status onnxccBindOutput(onnxcc_context *context, size_t index,
                               void *data, size_t capacity,
                               onnxcc_error *error) {
  if (index >= context->library->output_count)
    return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                        "the output index is %zu, expected less than %zu",
                        index, context->library->output_count);
  const onnxcc_value_info *info = context->library->outputs[index];
  if (data && !isNumeric(info))
    return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                        "output %s cannot be bound: it is not a numeric tensor",
                        onnxccQuote(info->name).text);
  context->outputs[index].bound = (Buffer){data, capacity};
  return ONNXCC_OK;
}
