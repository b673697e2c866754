//===- run.c - Runs a model on a file of inputs ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// usage: run LIBRARY INPUTS OUTPUTS THREADS
//
// `../targets.py` describes the files. Outside Windows, the model is linked in.
//
//===----------------------------------------------------------------------===//

#include "onnxcc/Runtime/API.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>

static const onnxcc_library *load(const char *path) {
  HMODULE module = LoadLibraryA(path);
  void *get =
      module ? (void *)GetProcAddress(module, ONNXCC_LIBRARY_SYMBOL) : 0;
  return get ? ((onnxcc_library_function)get)() : NULL;
}
#else
// NOLINTNEXTLINE(readability-identifier-naming)
const onnxcc_library *model_library(void);

static const onnxcc_library *load(const char *path) { return model_library(); }
#endif

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "error: %s\n", message);
  exit(1);
}

// NOLINTBEGIN(clang-analyzer-*)

static void *take(FILE *file, int64_t bytes) {
  size_t padded = (size_t)(bytes + 7) / 8 * 8;
  void *data = malloc(padded + 1);
  if (!data || fread(data, 1, padded, file) != padded)
    fail("cannot read the inputs");
  return data;
}

static int64_t takeNumber(FILE *file) { return *(int64_t *)take(file, 8); }

static int64_t countElements(const onnxcc_value *tensor) {
  int64_t count = 1;
  for (int64_t axis = 0; axis < tensor->rank; ++axis)
    count *= tensor->shape[axis];
  return count;
}

static onnxcc_value *takeValues(FILE *file, int64_t count) {
  onnxcc_value *values = calloc(count + 1, sizeof *values);
  for (onnxcc_value *value = values; value < values + count; ++value) {
    value->kind = (int32_t)takeNumber(file);
    if (value->kind != ONNXCC_TENSOR) {
      value->count = takeNumber(file);
      value->data = takeValues(file, takeNumber(file));
      continue;
    }
    value->element_type = (int32_t)takeNumber(file);
    value->rank = takeNumber(file);
    value->shape = take(file, 8 * value->rank);
    if (value->element_type != ONNXCC_STRING) {
      value->data = take(file, takeNumber(file));
      continue;
    }
    onnxcc_string *strings = calloc(countElements(value) + 1, sizeof *strings);
    for (int64_t i = 0; i < countElements(value); ++i) {
      strings[i].length = takeNumber(file);
      strings[i].data = take(file, (int64_t)strings[i].length);
    }
    value->data = strings;
  }
  return values;
}

static void putBytes(FILE *file, const void *data, int64_t bytes) {
  fwrite(&bytes, 8, 1, file);
  fwrite(data, 1, bytes, file);
  fwrite("padding", 1, -bytes & 7, file);
}

static void putValue(FILE *file, const onnxcc_value *value) {
  if (value->kind != ONNXCC_TENSOR) {
    int64_t items = value->kind == ONNXCC_MAP ? 2 : value->count;
    fwrite((int64_t[]){value->kind, value->count, items}, 8, 3, file);
    for (int64_t i = 0; i < items; ++i)
      putValue(file, (const onnxcc_value *)value->data + i);
    return;
  }
  fwrite((int64_t[]){value->kind, value->element_type, value->rank}, 8, 3,
         file);
  fwrite(value->shape, 8, value->rank, file);
  int64_t count = countElements(value);
  if (value->element_type != ONNXCC_STRING) {
    putBytes(file, value->data,
             (count * onnxcc_element_bits(value->element_type) + 7) / 8);
    return;
  }
  for (const onnxcc_string *text = value->data; count-- > 0; ++text)
    putBytes(file, text->data, (int64_t)text->length);
}

int main(int argc, char **argv) {
  const onnxcc_library *library = argc == 5 ? load(argv[1]) : NULL;
  if (!library)
    fail("cannot load the library");
  FILE *inputs = fopen(argv[2], "rb"), *outputs = fopen(argv[3], "wb");
  if (!inputs || !outputs)
    fail("cannot open the files");
  onnxcc_options options = onnxcc_default_options();
  options.threads = (int32_t)strtol(argv[4], NULL, 10);
  onnxcc_model *model;
  onnxcc_context *context;
  onnxcc_error error;
  if (onnxcc_create_model(library, &options, &model, &error) ||
      onnxcc_create_context(model, &context, &error) ||
      onnxcc_run(context, takeValues(inputs, (int64_t)library->input_count),
                 library->input_count, &error))
    fail(error.message);
  for (size_t i = 0; i < library->output_count; ++i)
    putValue(outputs, onnxcc_output(context, i));
  printf("%d threads on %s\n", onnxcc_thread_count(model), library->cpu);
  onnxcc_destroy_context(context);
  onnxcc_destroy_model(model);
  return fclose(outputs) != 0;
}

// NOLINTEND(clang-analyzer-*)
