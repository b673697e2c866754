// Two strands share nothing that they write, and leave nothing behind.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: onnx-translate %S/Inputs/directions.onnxtxt --name rnn -o rnn.so
// RUN: onnx-translate %S/Inputs/directions.onnxtxt --name rnn --emit=llvm \
// RUN:   -o rnn.ll
// RUN: grep 'call.*@onnxccRunStrands' rnn.ll | count 2
// DEFINE: %{kind} =
// DEFINE: %{test} = %cc -O1 -fno-sanitize-recover=all -fsanitize=%{kind} -w \
// DEFINE:     -ffreestanding -I. -I%root/include %root/lib/Runtime/*.c %s \
// DEFINE:     %root/lib/Runtime/System/Linux*.c checked.ll -pthread -lm \
// DEFINE:     -Wl,--defsym=onnxccWeightData=rnn_library -o test \
// DEFINE:   && env ASAN_OPTIONS= setarch -R ./test
// REDEFINE: %{kind} = address,undefined
// RUN: sed 's/^attributes #[0-9]* = {/& sanitize_address/' rnn.ll > checked.ll
// RUN: %{test}
// REDEFINE: %{kind} = thread
// RUN: sed 's/^attributes #[0-9]* = {/& sanitize_thread/' rnn.ll > checked.ll
// RUN: %{test}

#include "rnn.h"

#include <assert.h>

enum { Hidden = 16, MaxSteps = 200 };

static const float *run(onnxcc_context *context, int64_t steps) {
  static float data[MaxSteps * Hidden];
  for (int i = 0; i < MaxSteps * Hidden; ++i)
    data[i] = (float)(i % 13 - 6) / 32;
  int64_t shapes[][3] = {
      {steps, 1, Hidden}, {2, Hidden, Hidden}, {2, 1, Hidden}};
  onnxcc_value inputs[3];
  for (int i = 0; i < 3; ++i)
    inputs[i] = onnxcc_tensor(ONNXCC_FLOAT, 3, shapes[i], data);
  onnxcc_status status = onnxcc_run(context, inputs, 3, NULL);
  assert(status == ONNXCC_OK);
  return onnxcc_output(context, 0)->data;
}

int main(void) {
  onnxcc_model *models[2];
  onnxcc_context *contexts[2];
  for (int i = 0; i < 2; ++i) {
    onnxcc_options options = onnxcc_default_options();
    options.threads = 1 + i;
    onnxcc_create_model(rnn_library(), &options, &models[i], NULL);
    onnxcc_create_context(models[i], &contexts[i], NULL);
  }
  size_t held = 0;
  for (int round = 0; round < 6; ++round) {
    for (int64_t steps = 1; steps < MaxSteps; steps += 9) {
      const float *alone = run(contexts[0], steps),
                  *both = run(contexts[1], steps);
      for (int64_t i = 0; i < steps * 2 * Hidden; ++i)
        assert(alone[i] == both[i]);
    }
    assert(round < 2 || onnxcc_held_memory(contexts[1]) == held);
    held = onnxcc_held_memory(contexts[1]);
  }
  for (int i = 0; i < 2; ++i) {
    onnxcc_release_memory(contexts[i]);
    assert(onnxcc_held_memory(contexts[i]) == 0);
    onnxcc_destroy_context(contexts[i]);
    onnxcc_destroy_model(models[i]);
  }
  return 0;
}
