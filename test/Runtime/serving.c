// Cancelling, memory limits, and calls that want only some outputs.
// RUN: rm -rf %t && mkdir %t
// RUN: onnx-translate %S/Inputs/spin.onnxtxt --profile --name spin \
// RUN:   -o %t/spin.so
// RUN: %cc -O1 -Wall -Werror -pthread -I%t %s %t/spin.so \
// RUN:   -Wl,-rpath,%t -o %t/test && %t/test

#include "spin.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MostRows = 2048, Y = 0, Square = 1, Sums = 2 };
static float data[MostRows * 64];
static onnxcc_error error;

static onnxcc_status run(onnxcc_context *context, int64_t rows, int64_t steps,
                         const onnxcc_run_options *options) {
  int64_t shape[] = {rows, 64};
  onnxcc_value inputs[] = {onnxcc_tensor(ONNXCC_FLOAT, 2, shape, data),
                           onnxcc_tensor(ONNXCC_INT64, 0, NULL, &steps)};
  return onnxcc_run_with(context, inputs, 2, options, &error);
}

static float first(onnxcc_context *context, size_t output) {
  return *(const float *)onnxcc_output(context, output)->data;
}

static void checkUsable(onnxcc_context *context) {
  assert(run(context, 5, 3, NULL) == ONNXCC_OK);
  assert(first(context, Y) == -1 && first(context, Sums) == 5 * 64);
}

static void *cancelOnce(void *context) {
  while (!onnxcc_cancel(context))
    ;
  return NULL;
}

static int32_t countDown(void *left) { return --*(int *)left <= 0; }

static void cancelling(onnxcc_context *context) {
  // Between calls it has no effect.
  assert(!onnxcc_cancel(context));
  checkUsable(context);

  pthread_t thread;
  pthread_create(&thread, NULL, cancelOnce, context);
  assert(run(context, 1, INT64_MAX, NULL) == ONNXCC_CANCELLED);
  pthread_join(thread, NULL);
  assert(!onnxcc_output(context, Y));
  checkUsable(context);

  // An endless Loop asks, and so do the tasks of one kernel.
  for (int64_t steps = 0; steps < 2; ++steps) {
    int left = steps ? 1000 : 2;
    onnxcc_run_options options = onnxcc_default_run_options();
    options.interrupt = countDown;
    options.user = &left;
    onnxcc_status status =
        run(context, steps ? 1 : MostRows, steps * INT64_MAX, &options);
    assert(status == ONNXCC_CANCELLED);
    assert(left == 0);
    checkUsable(context);
  }
}

static void *lend(void *memory, size_t output, size_t bytes) {
  assert(bytes == (output == Sums ? 8 : 8 * 64) * sizeof(float));
  return output == Sums ? memory : NULL;
}

static int64_t countMultiplyAdds(onnxcc_context *context) {
  const onnxcc_span *spans;
  int64_t total = 0;
  for (size_t i = onnxcc_profile(context, &spans); i-- > 0;)
    total += spans[i].multiply_adds;
  return total;
}

static void choosingOutputs(onnxcc_context *context) {
  float mine[8] = {0};
  uint8_t wanted[] = {1, 0, 0};
  onnxcc_run_options options = onnxcc_default_run_options();
  options.wanted = wanted;
  options.allocate = lend;
  options.user = mine;
  assert(run(context, 8, 1, &options) == ONNXCC_OK && first(context, Y) == -1);
  assert(!onnxcc_output(context, Sums) && countMultiplyAdds(context) == 0);

  // What a wanted output needs is computed, though it is an output too.
  wanted[Sums] = 1;
  assert(run(context, 8, 1, &options) == ONNXCC_OK);
  assert(!onnxcc_output(context, Square) && countMultiplyAdds(context) > 0);
  assert(onnxcc_output(context, Sums)->data == mine && mine[7] == 8 * 64);
}

static void limitingMemory(onnxcc_context *context) {
  enum { SquareBytes = sizeof(float) * MostRows * MostRows };
  assert(run(context, MostRows, 1, NULL) == ONNXCC_OK);
  assert(onnxcc_held_memory(context) > SquareBytes);
  onnxcc_release_memory(context);
  assert(onnxcc_held_memory(context) == 0 && !onnxcc_output(context, Y));

  assert(run(context, MostRows, 1, NULL) == ONNXCC_OK);
  assert(onnxcc_limit_memory(context, SquareBytes / 2) == ONNXCC_OK);
  assert(run(context, MostRows / 2, 1, NULL) == ONNXCC_OK);
  assert(run(context, MostRows, 1, NULL) == ONNXCC_OUT_OF_MEMORY);
  assert(strstr(error.message, "within the limit of 8388608"));
  assert(onnxcc_held_memory(context) <= SquareBytes / 2);
  checkUsable(context);

  // What the earlier calls have left does not count against a later one.
  for (int64_t rows = 1000; rows < 1300; rows += 50)
    assert(run(context, rows, 1, NULL) == ONNXCC_OK);
  onnxcc_limit_memory(context, 0);
  assert(run(context, MostRows, 1, NULL) == ONNXCC_OK);
}

int main(void) {
  for (size_t i = 0; i < sizeof data / sizeof *data; ++i)
    data[i] = 1;
  for (int32_t threads = 1; threads <= 3; threads += 2) {
    onnxcc_options options = onnxcc_default_options();
    options.threads = threads;
    onnxcc_model *model;
    onnxcc_context *context;
    assert(!onnxcc_create_model(spin_library(), &options, &model, NULL));
    assert(!onnxcc_create_context(model, &context, NULL));
    cancelling(context);
    choosingOutputs(context);
    limitingMemory(context);
    onnxcc_destroy_context(context);
    onnxcc_destroy_model(model);
  }
}
