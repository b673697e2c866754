//===- Parallel.c - Divides a parallel loop among threads -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each worker starts at the front of its own contiguous share, so that from
// layer to layer it finds its part of a tensor in its own cache. It then takes
// from the back of the other shares, which evens out slow or absent workers.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

/// Longer loops are handed out several iterations at a time.
enum { MaxChunksPerWorker = 256 };

/// The chunks that are left: the first in the low half, the end in the high.
typedef struct Share {
  _Alignas(Separation) _Atomic uint64_t range;
} Share;

typedef struct Job {
  _Alignas(OnnxccAlignment) OnnxccTask task;
  void *closure;
  int64_t count;
  int64_t chunkSize;
  Share *shares;
  char *scratch;
  size_t scratchStride;
  uint64_t floatMode;
  int32_t workers;
} Job;

/// Removes a chunk from one end of `share`. Returns -1 if none is left.
static int64_t takeChunk(Share *share, bool front) {
  uint64_t range = atomic_load_explicit(&share->range, memory_order_relaxed);
  for (;;) {
    uint32_t first = (uint32_t)range, end = (uint32_t)(range >> 32);
    if (first == end)
      return -1;
    uint64_t rest = front ? range + 1 : range - ((uint64_t)1 << 32);
    if (atomic_compare_exchange_weak_explicit(&share->range, &range, rest,
                                              memory_order_relaxed,
                                              memory_order_relaxed))
      return front ? first : end - 1;
  }
}

/// Tells a worker's first task that no other has left anything in `scratch`.
static void clearNote(char *scratch) { *(int64_t *)scratch = 0; }

static void work(void *opaque, int32_t worker) {
  const Job job = *(const Job *)opaque;
  char *scratch = job.scratch + worker * job.scratchStride;
  clearNote(scratch);
  uint64_t mode = addFloatMode(job.floatMode);
  int32_t owner = worker;
  do {
    int64_t chunk;
    while ((chunk = takeChunk(&job.shares[owner], owner == worker)) >= 0) {
      int64_t begin = chunk * job.chunkSize, left = job.count - begin;
      int64_t end = begin + (left < job.chunkSize ? left : job.chunkSize);
      for (int64_t index = begin; index < end; ++index)
        job.task(job.closure, index, scratch);
    }
    owner = owner + 1 == job.workers ? 0 : owner + 1;
  } while (owner != worker);
  clearFloatMode(mode);
}

/// The stride only grows, so a worker's slice stays where its cache has it.
static bool reserveScratch(onnxcc_context *context, int64_t bytes) {
  if (context->scratch.data && (size_t)bytes <= context->scratchStride)
    return true;
  if (bytes < 0 || bytes > ONNXCC_MAX_BYTES)
    return false;
  size_t stride = roundUp((size_t)bytes + 1, Separation);
  if (!reserve(&context->scratch, stride * context->model->threads))
    return false;
  context->scratchStride = stride;
  return true;
}

int64_t onnxccCountThreads(onnxcc_context *context) {
  return context->model->threads;
}

int32_t onnxccParallel(onnxcc_context *context, OnnxccTask task, void *closure,
                       int64_t count, int64_t scratchBytes) {
  if (count <= 0)
    return ONNXCC_OK;
  if (!reserveScratch(context, scratchBytes)) {
    onnxccFailAllocation(context, scratchBytes);
    return context->status;
  }

  const onnxcc_model *model = context->model;
  int32_t workers = count < model->threads ? (int32_t)count : model->threads;
  if (workers == 1) {
    clearNote(context->scratch.data);
    for (int64_t index = 0; index < count; ++index)
      task(closure, index, context->scratch.data);
    return ONNXCC_OK;
  }

  size_t shareBytes = model->threads * sizeof(Share);
  if (!reserve(&context->shares, shareBytes)) {
    onnxccFailAllocation(context, (int64_t)shareBytes);
    return context->status;
  }
  Job job = {
      .task = task,
      .closure = closure,
      .count = count,
      .chunkSize = (count - 1) / ((int64_t)workers * MaxChunksPerWorker) + 1,
      .shares = (Share *)context->shares.data,
      .scratch = context->scratch.data,
      .scratchStride = context->scratchStride,
      .floatMode = model->floatMode,
      .workers = workers,
  };
  uint64_t chunks = (uint64_t)((count - 1) / job.chunkSize + 1), first = 0;
  for (int32_t worker = 0; worker < workers; ++worker) {
    // Rounding up gives any extra chunk to the caller, which starts first.
    uint64_t end = (chunks * (worker + 1) + workers - 1) / workers;
    atomic_store_explicit(&job.shares[worker].range, first | end << 32,
                          memory_order_relaxed);
    first = end;
  }
  model->pool->run(model->pool, work, &job, workers);
  return ONNXCC_OK;
}
