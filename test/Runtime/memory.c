// RUN: %run-with-sum

#include "Inputs/Helpers.h"

#include <malloc.h>
#include <string.h>
#include <sys/resource.h>

enum { ManyRows = 300000 };
static float data[2 * ManyRows];

static const void *outputData(const onnxcc_context *context, size_t index) {
  return onnxcc_output(context, index)->data;
}

static long pageFaults(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

static void everySizeIsAligned(onnxcc_context *context) {
  for (int64_t rows = 0; rows < ManyRows; rows = rows * 3 + 1) {
    checkSum(context, data, rows, rows);
    const int64_t *where = outputData(context, 1);
    assert(where[0] % 64 == 0 && where[1] % 64 == 0);
    assert((uintptr_t)outputData(context, 0) % 64 == 0);
  }
}

static void knownSizesReuseMemory(onnxcc_context *context) {
  checkSum(context, data, ManyRows, 0);
  checkSum(context, data, 10, 0);
  int64_t where[2];
  memcpy(where, outputData(context, 1), sizeof where);
  long faults = pageFaults();
  enum { Calls = 50 };
  for (int call = 0; call < Calls; ++call) {
    checkSum(context, data, ManyRows, call);
    checkSum(context, data, 10, call);
    assert(memcmp(where, outputData(context, 1), sizeof where) == 0);
  }
  // The kernel causes a few of its own, as when it moves a page.
  assert(pageFaults() - faults < Calls);
}

static void outputsFeedTheNextCall(onnxcc_context *context) {
  checkSum(context, data, 100, 1);
  for (int call = 0; call < 3; ++call) {
    const onnxcc_value inputs[] = {*onnxcc_output(context, 0),
                                   *onnxcc_output(context, 0)};
    onnxcc_status status = onnxcc_run(context, inputs, 2, NULL);
    assert(status == ONNXCC_OK && outputData(context, 0) != inputs[0].data);
  }
  assert(((const float *)outputData(context, 0))[199] == 16 * 200);
}

static void boundOutputIsNotOverrun(onnxcc_context *context) {
  float mine[] = {-1, 0, 0, 0, 0, -1};
  onnxcc_bind_output(context, 0, mine + 1, 4 * sizeof(float), NULL);
  checkSum(context, data, 2, 5);
  assert(outputData(context, 0) == mine + 1);
  assert(mine[0] == -1 && mine[4] == 16 && mine[5] == -1);
  onnxcc_bind_output(context, 0, NULL, 0, NULL);
}

static void runAll(void) {
  onnxcc_model *model = createModel(1, NULL);
  onnxcc_context *context = createContext(model);
  everySizeIsAligned(context);
  knownSizesReuseMemory(context);
  outputsFeedTheNextCall(context);
  boundOutputIsNotOverrun(context);
  onnxcc_destroy_context(context);
  onnxcc_destroy_model(model);
}

int main(void) {
  runAll();
  // Nothing of size is left; malloc counts its cache of small blocks as in use.
  struct mallinfo2 heap = mallinfo2();
  assert(heap.hblkhd + heap.uordblks < 200000);
}
