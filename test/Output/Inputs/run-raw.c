// Runs a library on inputs of fixed sizes. Each input's bytes are read from the
// standard input, and each output's are written to the standard output.

#include "model.h"

#include <stdio.h>
#include <stdlib.h>

static size_t countBytes(const onnxcc_value *tensor) {
  size_t bits = onnxcc_element_bits(tensor->element_type);
  for (int64_t axis = 0; axis < tensor->rank; ++axis)
    bits *= tensor->shape[axis];
  return bits / 8;
}

int main(void) {
  const onnxcc_library *library = model_library();
  onnxcc_value *inputs = calloc(library->input_count, sizeof *inputs);
  for (size_t i = 0; i < library->input_count; ++i) {
    const onnxcc_value_info *info = library->inputs[i];
    inputs[i] =
        onnxcc_tensor(info->element_type, info->rank, info->shape, NULL);
    size_t bytes = countBytes(&inputs[i]);
    void *data = malloc(bytes);
    if (fread(data, 1, bytes, stdin) != bytes)
      abort();
    inputs[i].data = data;
  }

  onnxcc_model *model;
  onnxcc_context *context;
  onnxcc_error error;
  onnxcc_options options = onnxcc_default_options();
  options.threads = 2;
  if (onnxcc_create_model(library, &options, &model, &error) ||
      onnxcc_create_context(model, &context, &error) ||
      onnxcc_run(context, inputs, library->input_count, &error)) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  fprintf(stderr, "ran the code for %s\n", library->cpu);
  for (size_t i = 0; i < library->output_count; ++i) {
    const onnxcc_value *output = onnxcc_output(context, i);
    fwrite(output->data, 1, countBytes(output), stdout);
  }
  return 0;
}
