//===- Profile.c - The kernel calls of a run ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

int32_t onnxccBeginSpan(onnxcc_context *context, const char *kernel,
                        const char *nodes, int64_t operations,
                        int64_t multiplyAdds, int64_t bytes) {
  size_t used = context->spanCount * sizeof(onnxcc_span);
  if (used + sizeof(onnxcc_span) > context->spans.capacity) {
    Buffer larger = {NULL, 0};
    size_t wanted = 2 * used + 256 * sizeof(onnxcc_span);
    if (!onnxccGrow(&larger, wanted)) {
      onnxccFailAllocation(context, (int64_t)wanted);
      return context->status;
    }
    if (used)
      __builtin_memcpy(larger.data, context->spans.data, used);
    free(context->spans.data);
    context->spans = larger;
  }
  onnxcc_span *span = (onnxcc_span *)context->spans.data + context->spanCount;
  *span =
      (onnxcc_span){kernel, nodes, operations, multiplyAdds, bytes, now(), 0};
  return ONNXCC_OK;
}

void onnxccEndSpan(onnxcc_context *context) {
  ((onnxcc_span *)context->spans.data)[context->spanCount++].end_ns = now();
}

size_t onnxccGetProfile(const onnxcc_context *context,
                        const onnxcc_span **spans) {
  if (context->isForwarded)
    context = context->general;
  *spans = (const onnxcc_span *)context->spans.data;
  return context->spanCount;
}
