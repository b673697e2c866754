//===- Profile.c - The kernel calls of a run ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

/// Makes room in a list with an item for each span, for one more.
static bool makeRoom(onnxcc_context *context, Buffer *list, size_t itemBytes) {
  size_t used = context->spanCount * itemBytes;
  if (used + itemBytes <= list->capacity)
    return true;
  Buffer larger = {NULL, 0};
  size_t wanted = 2 * used + 256 * itemBytes;
  if (!onnxccGrow(context, &larger, wanted)) {
    onnxccFailAllocation(context, (int64_t)wanted);
    return false;
  }
  if (used)
    __builtin_memcpy(larger.data, list->data, used);
  onnxccFree(context, list);
  *list = larger;
  return true;
}

int32_t onnxccBeginSpan(onnxcc_context *context, const char *kernel,
                        const char *nodes, int64_t operations,
                        int64_t multiplyAdds, int64_t bytes) {
  if (context->strand) {
    onnxcc_span *summary = &context->strand->summary;
    summary->nodes = nodes;
    summary->operations += operations;
    summary->multiply_adds += multiplyAdds;
    summary->bytes += bytes;
    return ONNXCC_OK;
  }
  if (!makeRoom(context, &context->spans, sizeof(onnxcc_span)) ||
      !makeRoom(context, &context->spanTasks, sizeof(int64_t)))
    return context->status;
  context->tasks = 1;
  onnxcc_span *span = (onnxcc_span *)context->spans.data + context->spanCount;
  *span = (onnxcc_span){kernel, nodes,       operations, multiplyAdds,
                        bytes,  onnxccNow(), 0};
  return ONNXCC_OK;
}

void onnxccEndSpan(onnxcc_context *context) {
  if (context->strand)
    return;
  ((int64_t *)context->spanTasks.data)[context->spanCount] = context->tasks;
  ((onnxcc_span *)context->spans.data)[context->spanCount++].end_ns =
      onnxccNow();
}

size_t onnxccGetProfile(const onnxcc_context *context,
                        const onnxcc_span **spans) {
  if (context->isForwarded)
    context = context->general;
  *spans = (const onnxcc_span *)context->spans.data;
  return context->spanCount;
}

const int64_t *onnxccGetTasks(const onnxcc_context *context) {
  if (context->isForwarded)
    context = context->general;
  return (const int64_t *)context->spanTasks.data;
}
