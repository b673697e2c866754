// Reads one handwritten digit with a compiled model:
//
//   build/bin/onnx-translate utils/demo/digits.onnx --name digits -o digits.so
//   cc -I. docs/examples/digits.c digits.so -Wl,-rpath,'$ORIGIN' -o digits

#include "digits.h"

#include <stdio.h>

// clang-format off
static const float image[8][8] = {
    {0, 0, 1, 1, 1, 1, 1, 0},
    {0, 0, 0, 0, 0, 1, 1, 0},
    {0, 0, 0, 0, 0, 1, 0, 0},
    {0, 0, 1, 1, 1, 1, 1, 0},
    {0, 0, 0, 0, 1, 0, 0, 0},
    {0, 0, 0, 1, 1, 0, 0, 0},
    {0, 0, 0, 1, 0, 0, 0, 0},
    {0, 0, 1, 1, 0, 0, 0, 0}};
// clang-format on

int main(void) {
  const int64_t shape[] = {1, 1, 8, 8};
  onnxcc_value input = onnxcc_tensor(ONNXCC_FLOAT, 4, shape, image);

  onnxcc_error error;
  onnxcc_model *model = NULL;
  onnxcc_context *context = NULL;
  int failed = onnxcc_create_model(digits_library(), NULL, &model, &error) ||
               onnxcc_create_context(model, &context, &error) ||
               onnxcc_run(context, &input, 1, &error);
  if (failed) {
    fprintf(stderr, "error: %s\n", error.message);
  } else {
    const onnxcc_value *output = onnxcc_output(context, 0);
    const float *scores = (const float *)output->data;
    int best = 0;
    for (int digit = 1; digit < output->shape[1]; ++digit)
      if (scores[digit] > scores[best])
        best = digit;
    printf("This is a %d, with probability %.3f.\n", best, scores[best]);
  }

  onnxcc_destroy_context(context);
  onnxcc_destroy_model(model);
  return failed;
}
