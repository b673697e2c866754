// The contexts of a model share a seed's sequence, and a new model starts it.
// RUN: rm -rf %t && mkdir %t
// RUN: echo '<ir_version: 10, opset_import: ["" : 21]> g () => (y) { \
// RUN:   y = RandomUniform<seed = 1.0, dtype = 11, shape = [1]>() }' \
// RUN:   | onnx-translate - -o %t/model.so
// RUN: %cc -O1 -Wall -Werror -I%t %s %t/model.so \
// RUN:   -Wl,-rpath,%t -o %t/test && %t/test

#include "model.h"

#include <assert.h>

enum { Calls = 4 };

/// Draws from a new model, whose contexts take turns.
static void draw(int contextCount, double *numbers) {
  onnxcc_model *model;
  onnxcc_create_model(model_library(), NULL, &model, NULL);
  onnxcc_context *contexts[Calls];
  for (int i = 0; i < contextCount; ++i)
    onnxcc_create_context(model, &contexts[i], NULL);
  for (int i = 0; i < Calls; ++i) {
    onnxcc_context *context = contexts[i % contextCount];
    onnxcc_status status = onnxcc_run(context, NULL, 0, NULL);
    assert(status == ONNXCC_OK);
    numbers[i] = *(const double *)onnxcc_output(context, 0)->data;
  }
  for (int i = 0; i < contextCount; ++i)
    onnxcc_destroy_context(contexts[i]);
  onnxcc_destroy_model(model);
}

int main(void) {
  double alone[Calls], shared[Calls];
  draw(1, alone);
  draw(3, shared);
  for (int i = 0; i < Calls; ++i)
    assert(shared[i] == alone[i] && alone[i] != alone[(i + 1) % Calls]);
}
