// A bad argument gets a status and a message, and the context stays usable.
// RUN: %run-with-sum | FileCheck %s

#include "Inputs/Helpers.h"

static onnxcc_error error;
static float data[8];
static const int64_t shape[] = {3, 2};

static void show(onnxcc_status status) {
  assert(status == error.status);
  printf("%d: %s\n", status, error.message);
}

static onnxcc_value floats(int64_t rank, const int64_t *extents) {
  return onnxcc_tensor(ONNXCC_FLOAT, rank, extents, data);
}

static void tryRun(onnxcc_context *context, onnxcc_value a, onnxcc_value b) {
  onnxcc_value inputs[] = {a, b};
  show(onnxcc_run(context, inputs, 2, &error));
  assert(!onnxcc_output(context, 0));
  checkSum(context, data, 3, 0);
}

static void tryOptions(const onnxcc_options *options) {
  onnxcc_model *model = (onnxcc_model *)data;
  show(onnxcc_create_model(sum_library(), options, &model, &error));
  assert(!model);
}

static void badInputs(onnxcc_context *context) {
  onnxcc_value good = floats(2, shape);
  // CHECK: 1: the number of inputs is 1, expected 2
  show(onnxcc_run(context, &good, 1, &error));
  // CHECK-NEXT: 1: the array of inputs is null
  show(onnxcc_run(context, NULL, 2, &error));
  // CHECK-NEXT: 1: input "b" has kind 0, expected a tensor
  tryRun(context, good, (onnxcc_value){0});
  // CHECK-NEXT: 1: input "b" has element type double, expected float
  tryRun(context, good, onnxcc_tensor(ONNXCC_DOUBLE, 2, shape, data));
  // CHECK-NEXT: 1: input "b" has element type undefined, expected float
  tryRun(context, good, onnxcc_tensor(-7, 2, shape, data));
  // CHECK-NEXT: 1: input "a" has rank 1, expected rank 2 with shape [rows, 2]
  tryRun(context, floats(1, shape), good);
  // CHECK-NEXT: 1: input "a" has a null shape
  tryRun(context, floats(2, NULL), good);
  // CHECK-NEXT: 1: input "a" has shape [2, 3], expected [rows, 2]
  tryRun(context, floats(2, (int64_t[]){2, 3}), good);
  // CHECK-NEXT: 1: input "a" has shape [-1, 2], which has a negative extent
  tryRun(context, floats(2, (int64_t[]){-1, 2}), good);
  // CHECK-NEXT: 1: input "a" has shape [{{[0-9]+}}, 2], which is too large
  tryRun(context, floats(2, (int64_t[]){INT64_MAX, 2}), good);
  // CHECK-NEXT: 1: input "a" has null data, expected 24 bytes
  tryRun(context, onnxcc_tensor(ONNXCC_FLOAT, 2, shape, NULL), good);

  // The arena would be as large as the address space.
  // CHECK-NEXT: 3: input "a" has shape [{{[0-9]+}}, 2]: cannot allocate
  // 140737488355328 bytes of working memory
  const int64_t huge[] = {(int64_t)1 << 44, 2};
  tryRun(context, floats(2, huge), floats(2, huge));

  onnxcc_status status = onnxcc_run(context, &good, 1, NULL);
  assert(status == ONNXCC_INVALID_ARGUMENT);
}

static void badBindings(onnxcc_context *context) {
  onnxcc_value inputs[] = {floats(2, shape), floats(2, shape)};
  float small[5];
  // CHECK-NEXT: 1: the output index is 2, expected less than 2
  show(onnxcc_bind_output(context, 2, small, sizeof small, &error));
  // CHECK-NEXT: 1: output "y" has shape [3, 2] and needs 24 bytes, but is bound
  onnxcc_bind_output(context, 0, small, sizeof small, NULL);
  show(onnxcc_run(context, inputs, 2, &error));
  // CHECK-NEXT: 1: output "y" is bound to memory that overlaps input "a"
  onnxcc_bind_output(context, 0, data + 2, 24, NULL);
  show(onnxcc_run(context, inputs, 2, &error));
  onnxcc_bind_output(context, 0, NULL, 0, NULL);
  checkSum(context, data, 3, 0);
}

static void badOptions(void) {
  // CHECK-NEXT: 1: the options' size is 0, expected
  tryOptions(&(onnxcc_options){0});
  // CHECK-NEXT: 1: the thread count is -1, expected 0 to 1024
  onnxcc_options options = onnxcc_default_options();
  options.threads = -1;
  tryOptions(&options);
  // CHECK-NEXT: 1: the pool needs its size
  options = onnxcc_default_options();
  options.pool = &(onnxcc_pool){0};
  tryOptions(&options);

  // A later release's options are accepted while its additions are zero.
  // CHECK-NEXT: 5: an option is newer than this library's API version 2
  struct {
    onnxcc_options known;
    int64_t added;
  } later = {onnxcc_default_options(), 1};
  later.known.size = sizeof later;
  tryOptions(&later.known);
  later.added = 0;
  onnxcc_model *model;
  onnxcc_create_model(sum_library(), &later.known, &model, NULL);
  assert(model);
  onnxcc_destroy_model(model);
}

int main(void) {
  onnxcc_model *model = createModel(1, NULL);
  onnxcc_context *context = createContext(model);
  badInputs(context);
  badBindings(context);
  badOptions();
  onnxcc_destroy_context(context);
  onnxcc_destroy_model(model);
  onnxcc_destroy_context(NULL);
  onnxcc_destroy_model(NULL);
  onnxcc_destroy_pool(NULL);
}
