//===- Strands.c - Two loops at the same time -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

typedef struct Pair {
  OnnxccStrand bodies[StrandCount];
  void *closure;
  Strand *strands;
  uintptr_t caller;
} Pair;

static void runStrand(void *opaque, int64_t index, void *scratch) {
  const Pair *pair = opaque;
  Strand *strand = &pair->strands[index];
  strand->isOnCaller = onnxccThisThread() == pair->caller;
  // The first goes on in any case, so the error is the same on any threads.
  if (pair->bodies[index](&strand->context, pair->closure))
    atomic_store(&pair->strands[1].isAbandoned, true);
}

static bool paysToOverlap(const onnxcc_context *context, int64_t work) {
  // Beyond these, to share each step gains more than two strands can.
  enum { ForFewThreads = 3 << 18, ForManyThreads = 1 << 17 };
  int32_t threads = context->model->threads;
  // Whether a call stays within a limit must not depend on timing.
  return AnyThreadAllocates && threads > 1 && !context->root->budget.limit &&
         work <= (threads < 4 ? ForFewThreads : ForManyThreads);
}

/// Makes all kernel calls of both strands one span of the profile.
static int32_t recordSpan(onnxcc_context *context, int64_t begin) {
  const onnxcc_span *first = &context->strands[0].summary,
                    *second = &context->strands[1].summary;
  if (!first->nodes ||
      onnxccBeginSpan(context, "strands", first->nodes,
                      first->operations + second->operations,
                      first->multiply_adds + second->multiply_adds,
                      first->bytes + second->bytes))
    return context->status;
  ((onnxcc_span *)context->spans.data)[context->spanCount].begin_ns = begin;
  context->tasks = StrandCount;
  onnxccEndSpan(context);
  return ONNXCC_OK;
}

int32_t onnxccRunStrands(onnxcc_context *context, OnnxccStrand first,
                         OnnxccStrand second, void *closure, int64_t work) {
  bool overlaps = paysToOverlap(context, work);
  if (overlaps && !context->strands)
    context->strands = calloc(StrandCount, sizeof(Strand));
  if (!overlaps || !context->strands)
    return first(context, closure) || second(context, closure);

  for (size_t i = 0; i < StrandCount; ++i) {
    Strand *strand = &context->strands[i];
    strand->context.model = context->model;
    strand->context.root = context->root;
    strand->context.status = ONNXCC_OK;
    strand->context.error = &strand->error;
    strand->context.strand = strand;
    strand->summary = (onnxcc_span){0};
    atomic_store_explicit(&strand->isAbandoned, false, memory_order_relaxed);
  }
  Pair pair = {{first, second}, closure, context->strands, onnxccThisThread()};
  int64_t begin = onnxccNow();
  if (onnxccParallel(context, runStrand, &pair, StrandCount, 0))
    return context->status;
  for (size_t i = 0; i < StrandCount; ++i) {
    const Strand *strand = &context->strands[i];
    if (strand->context.status)
      return ONNXCC_FAIL(context, strand->context.status, "%s",
                         strand->error.message);
  }
  return recordSpan(context, begin);
}
