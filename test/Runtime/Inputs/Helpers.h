// What the tests of sum.mlir share.
#include "sum.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static inline onnxcc_model *createModel(int32_t threads, onnxcc_pool *pool) {
  onnxcc_options options = onnxcc_default_options();
  options.threads = threads;
  options.pool = pool;
  onnxcc_model *model;
  onnxcc_status status =
      onnxcc_create_model(sum_library(), &options, &model, NULL);
  assert(status == ONNXCC_OK);
  return model;
}

static inline onnxcc_context *createContext(const onnxcc_model *model) {
  onnxcc_context *context;
  onnxcc_status status = onnxcc_create_context(model, &context, NULL);
  assert(status == ONNXCC_OK);
  return context;
}

/// Adds `data`, which it fills from `start` on, to itself, and checks the sum.
static inline void checkSum(onnxcc_context *context, float *data, int64_t rows,
                            int64_t start) {
  for (int64_t i = 0; i < 2 * rows; ++i)
    data[i] = (float)(start + i);
  int64_t shape[] = {rows, 2};
  onnxcc_value input = onnxcc_tensor(ONNXCC_FLOAT, 2, shape, data);
  onnxcc_value inputs[] = {input, input};
  onnxcc_status status = onnxcc_run(context, inputs, 2, NULL);
  assert(status == ONNXCC_OK);
  const onnxcc_value *sum = onnxcc_output(context, 0);
  assert(sum->rank == 2 && sum->shape[0] == rows && sum->shape[1] == 2);
  for (int64_t i = 0; i < 2 * rows; ++i)
    assert(((const float *)sum->data)[i] == 2 * data[i]);
}
