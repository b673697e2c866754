//===- Boundary.c - Values that change form on their way in or out --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Strings become numbers, packed elements get a byte each, and all but tensors
// become boxes.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

#include "onnxcc/Runtime/BitStream.h"

#define REFUSE(...)                                                            \
  (onnxccRefuse(context, ONNXCC_INVALID_ARGUMENT, "input", name, __VA_ARGS__), \
   -1)

static int64_t importTensor(onnxcc_context *context, const char *name,
                            const onnxcc_value_info *info,
                            const onnxcc_value *value) {
  int64_t bytes = onnxccCheckTensor(context, name, info, value);
  onnxcc_value *box = bytes < 0
                          ? NULL
                          : onnxccCreateTensor(context, value->element_type,
                                               value->rank, value->shape);
  if (!box)
    return -1;
  int64_t count = multiply(value->shape, value->rank);
  int32_t bits = onnxcc_element_bits(value->element_type);
  if (value->element_type == ONNXCC_STRING) {
    const onnxcc_string *strings = value->data;
    for (int64_t i = 0; i < count && !context->status; ++i)
      ((int64_t *)box->data)[i] =
          strings[i].length && !strings[i].data
              ? REFUSE("has null data in string %lld", (long long)i)
              : onnxccIntern(context, strings[i].data, strings[i].length);
  } else if (bits < 8) {
    for (int64_t i = 0; i < count; ++i)
      ((uint8_t *)box->data)[i] =
          (uint8_t)onnxccReadBits(value->data, (uint64_t)i, (unsigned)bits);
  } else if (bytes) {
    __builtin_memcpy((void *)box->data, value->data, (size_t)bytes);
  }
  return context->status ? -1 : (int64_t)box;
}

static int64_t importValue(onnxcc_context *context, const char *name,
                           const onnxcc_value_info *info,
                           const onnxcc_value *value) {
  static const char *const kinds[] = {"", "", "a sequence", "an optional",
                                      "a map"};
  if (info->kind == ONNXCC_TENSOR)
    return importTensor(context, name, info, value);
  if (value->kind != info->kind)
    return REFUSE("has kind %d, expected %s (%d)", value->kind,
                  kinds[info->kind], info->kind);
  if (value->reserved[0] | value->reserved[1] | value->reserved[2])
    return REFUSE("has reserved fields that are not zero");
  int64_t most = info->kind == ONNXCC_OPTIONAL ? 1 : INT32_MAX;
  if (value->count < 0 || value->count > most)
    return REFUSE("has count %lld, expected 0 to %lld", (long long)value->count,
                  (long long)most);
  bool isMap = info->kind == ONNXCC_MAP;
  int64_t count = isMap ? 2 : value->count;
  if (count && !value->data)
    return REFUSE("has null data, expected %lld values", (long long)count);

  static const char *const unnamed = "";
  onnxcc_value_info column = {.kind = ONNXCC_TENSOR,
                              .rank = 1,
                              .shape = &value->count,
                              .dim_names = &unnamed};
  int64_t list = onnxccEmpty(context, info->kind);
  for (int64_t i = 0; i < count && list != -1; ++i) {
    column.element_type = (i ? info->element : info)->element_type;
    int64_t item = importValue(context, name, isMap ? &column : info->element,
                               (const onnxcc_value *)value->data + i);
    list = item == -1 ? -1 : onnxccInsert(context, list, i, item);
  }
  return list;
}

const void *onnxccImport(onnxcc_context *context, const onnxcc_value_info *info,
                         const onnxcc_value *value) {
  int64_t box = importValue(context, info->name, info, value);
  if (box == -1)
    return NULL;
  if (!isBoxed(info))
    return openBox(box)->data;
  int64_t *cell = onnxccTake(context, sizeof box);
  if (cell)
    *cell = box;
  return cell;
}

/// Lays out an output. Without memory it only measures.
typedef struct Writer {
  const onnxcc_context *context;
  char *memory;
  uint64_t size;
} Writer;

/// Room for `bytes`, with a copy of `data` unless that is null.
static void *append(Writer *writer, const void *data, uint64_t bytes,
                    size_t alignment) {
  uint64_t start = (writer->size + alignment - 1) / alignment * alignment;
  writer->size = start + bytes;
  if (!writer->memory)
    return NULL;
  if (data)
    __builtin_memcpy(writer->memory + start, data, bytes);
  return writer->memory + start;
}

static const void *exportElements(Writer *writer, const onnxcc_value *tensor) {
  size_t count = (size_t)multiply(tensor->shape, tensor->rank);
  size_t bits = (size_t)onnxcc_element_bits(tensor->element_type);
  uint64_t bytes = ((uint64_t)count * bits + 7) / 8;
  if (tensor->element_type == ONNXCC_STRING) {
    onnxcc_string *strings = append(writer, NULL, bytes, 16);
    for (size_t i = 0; i < count; ++i) {
      onnxcc_string text =
          onnxccGetString(writer->context, ((const int64_t *)tensor->data)[i]);
      text.data = append(writer, text.data, text.length, 1);
      append(writer, "", 1, 1);
      if (strings)
        strings[i] = text;
    }
    return strings;
  }
  if (bits >= 8)
    return append(writer, tensor->data, bytes, 16);
  uint8_t *packed = append(writer, NULL, bytes, 16);
  for (size_t i = 0; packed && i < count; ++i)
    onnxccAppendBits(packed, i, (unsigned)bits,
                     ((const uint8_t *)tensor->data)[i]);
  return packed;
}

static onnxcc_value exportValue(Writer *writer, const onnxcc_value *box) {
  onnxcc_value value = *box;
  if (box->kind == ONNXCC_TENSOR) {
    value.shape =
        append(writer, box->rank ? box->shape : NULL, 8 * (size_t)box->rank, 8);
    value.data = exportElements(writer, box);
    return value;
  }
  const onnxcc_value *items = box->data;
  onnxcc_value *copies =
      append(writer, NULL, (size_t)box->count * sizeof value, 8);
  for (int64_t i = 0; i < box->count; ++i) {
    onnxcc_value copy = exportValue(writer, &items[i]);
    if (copies)
      copies[i] = copy;
  }
  value.data = copies;
  if (box->kind == ONNXCC_MAP)
    value.count = items->shape[0];
  return value;
}

static void exportOutput(Writer *writer, Output *output, int32_t kind) {
  if (kind != ONNXCC_TENSOR) {
    output->value =
        exportValue(writer, openBox(*(const int64_t *)output->internal));
    return;
  }
  output->value.data = output->internal;
  output->value.data = exportElements(writer, &output->value);
}

onnxcc_status onnxccExport(onnxcc_context *context, size_t index) {
  Output *output = &context->outputs[index];
  int32_t kind = context->library->outputs[index]->kind;
  if (kind == ONNXCC_TENSOR && isBoxed(context->library->outputs[index])) {
    const onnxcc_value *box = openBox(*(const int64_t *)output->internal);
    output->value.rank = box->rank;
    for (int64_t axis = 0; axis < box->rank; ++axis)
      output->shape[axis] = box->shape[axis];
    output->internal = box->data;
  }
  Writer measure = {context, NULL, 0};
  exportOutput(&measure, output, kind);
  Writer writer = {context,
                   onnxccPlaceOutput(context, index, (int64_t)measure.size), 0};
  if (writer.memory)
    exportOutput(&writer, output, kind);
  return context->status;
}
