// Runs the models of scale.mlir that were compiled as `first` and `second`.
#include "first.h"
#include "second.h"

#include <stdio.h>

static void run(const onnxcc_library *library, onnxcc_context *context,
                int64_t count) {
  static float x[1001];
  for (int64_t i = 0; i < count; ++i)
    x[i] = (float)i;
  onnxcc_value input = onnxcc_tensor(ONNXCC_FLOAT, 1, &count, x);
  onnxcc_error error;
  if (onnxcc_run(context, &input, 1, &error)) {
    printf("%s: %s\n", library->name, error.message);
    return;
  }
  const float *y = (const float *)onnxcc_output(context, 0)->data;
  printf("%s: %g %g %g\n", library->name, y[0], y[3], y[count - 1]);
}

int main(void) {
  const onnxcc_library *libraries[] = {first_library(), second_library()};
  for (int i = 0; i < 2; ++i) {
    const onnxcc_library *library = libraries[i];
    onnxcc_model *model;
    onnxcc_context *context;
    if (onnxcc_create_model(library, NULL, &model, NULL) ||
        onnxcc_create_context(model, &context, NULL))
      return 1;
    printf("%s[%s], %d bytes of weights\n", library->inputs[0]->name,
           library->inputs[0]->dim_names[0], (int)library->weight_bytes);
    run(library, context, 1001);
    run(library, context, 19);
    onnxcc_destroy_context(context);
    onnxcc_destroy_model(model);
  }
  return 0;
}
