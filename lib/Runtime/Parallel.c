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

/// How many chunks have been taken from the front of a share, and from its
/// back, below the number of the job that did. A share of an earlier job is
/// whole, so nobody has to fill them.
typedef struct Share {
  _Alignas(Separation) _Atomic uint64_t taken;
} Share;
enum { CountBits = 10, CountMask = (1 << CountBits) - 1 };

typedef struct Job {
  _Alignas(OnnxccAlignment) OnnxccTask task;
  void *closure;
  int64_t count;
  int64_t chunkSize, chunks;
  Share *shares;
  uint64_t number;
  /// The shares that still have chunks.
  atomic_int *open;
  char *scratch;
  size_t scratchStride;
  uint64_t floatMode;
  onnxcc_context *root;
  uintptr_t caller;
  int32_t workers;
  bool isBackward;
} Job;

/// Rounding up gives any extra chunk to the caller, which starts first.
static int64_t getFirstChunk(const Job *job, int32_t worker) {
  return (job->chunks * worker + job->workers - 1) / job->workers;
}

/// Removes a chunk from one end of a share of `size`. Returns its place in the
/// share, or -1 if none is left.
static int64_t takeChunk(const Job *job, Share *share, int64_t size,
                         bool front) {
  uint64_t seen = atomic_load_explicit(&share->taken, memory_order_relaxed);
  for (;;) {
    uint64_t whole = job->number << 2 * CountBits;
    uint64_t taken = (seen ^ whole) >> 2 * CountBits ? whole : seen;
    int64_t first = (int64_t)(taken & CountMask),
            end = size - (int64_t)(taken >> CountBits & CountMask);
    if (first == end)
      return -1;
    taken += front ? 1 : 1 << CountBits;
    if (!atomic_compare_exchange_weak_explicit(&share->taken, &seen, taken,
                                               memory_order_relaxed,
                                               memory_order_relaxed))
      continue;
    if (first + 1 == end)
      atomic_fetch_sub_explicit(job->open, 1, memory_order_relaxed);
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
  // A pool may run any worker on any thread.
  bool isCaller = onnxccThisThread() == job.caller;
  int32_t owner = worker;
  do {
    int64_t first = getFirstChunk(&job, owner),
            size = getFirstChunk(&job, owner + 1) - first, chunk;
    while ((chunk = takeChunk(&job, &job.shares[owner], size,
                              owner == worker)) >= 0) {
      chunk = job.isBackward ? size - 1 - chunk : chunk;
      int64_t begin = (first + chunk) * job.chunkSize, left = job.count - begin;
      int64_t end = begin + (left < job.chunkSize ? left : job.chunkSize);
      for (int64_t index = begin;
           index < end && !isCancelled(job.root, isCaller); ++index)
        job.task(job.closure, index, scratch);
    }
    owner = owner + 1 == job.workers ? 0 : owner + 1;
  } while (owner != worker &&
           atomic_load_explicit(job.open, memory_order_relaxed));
  clearFloatMode(mode);
}

/// The stride stays while it will do, so that a worker's slice stays where its
/// cache has it.
static bool reserveScratch(onnxcc_context *context, int64_t bytes,
                           int32_t workers) {
  if (bytes < 0 || bytes > ONNXCC_MAX_BYTES)
    return false;
  size_t stride = roundUp((size_t)bytes + 1, Separation);
  if (stride <= context->scratchStride &&
      (uint64_t)context->scratchStride * workers <= context->scratch.capacity)
    return true;
  context->scratchStride = stride;
  return reserve(context, &context->scratch, (uint64_t)stride * workers);
}

int64_t onnxccChooseParts(onnxcc_context *context, int64_t others,
                          int64_t units, int64_t fewest, int64_t most,
                          int64_t setUp) {
  // With this many tasks for each thread, the last ones cost little.
  enum { Plenty = 8 };
  int64_t threads = countThreads(context), best = fewest;
  if (threads == 1 || others < 1 || fewest < 1 || units > INT32_MAX)
    return fewest;
  double leastTime = __builtin_inf();
  for (int64_t parts = fewest; parts <= most; parts += 1 + parts / 16) {
    int64_t rounds = (parts * others + threads - 1) / threads;
    // A part costs a little to begin, and a slow thread is late by part of one.
    double time = ((double)rounds + 0.25) *
                  ((double)units / (double)parts + (double)setUp + 0.25);
    if (time < leastTime) {
      leastTime = time;
      best = parts;
    }
    if (rounds >= Plenty)
      break;
  }
  return best;
}

int64_t onnxccChooseFineness(onnxcc_context *context, int64_t steps,
                             int64_t grain) {
  // A core waits for operands that are in the caches of many others, so less
  // work then repays a task.
  enum { ManyWorkers = 4, Finest = 4 };
  return context->lastWorkers >= ManyWorkers && steps > grain &&
                 steps / countThreads(context) < grain
             ? Finest
             : 1;
}

int64_t onnxccAlternate(onnxcc_context *context) {
  context->wasBackward = !context->wasBackward;
  return context->isBackward = context->wasBackward;
}

int32_t onnxccParallel(onnxcc_context *context, OnnxccTask task, void *closure,
                       int64_t count, int64_t scratchBytes) {
  bool isBackward = context->isBackward;
  context->isBackward = false;
  if (count <= 0)
    return ONNXCC_OK;
  context->tasks = count > context->tasks ? count : context->tasks;
  const onnxcc_model *model = context->model;
  int32_t workers =
      count < countThreads(context) ? (int32_t)count : countThreads(context);
  if (!reserveScratch(context, scratchBytes, workers)) {
    onnxccFailAllocation(context, scratchBytes);
    return context->status;
  }

  if (workers == 1) {
    clearNote(context->scratch.data);
    for (int64_t index = 0; index < count && !onnxccPoll(context); ++index)
      task(closure, isBackward ? count - 1 - index : index,
           context->scratch.data);
    return context->status;
  }

  size_t shareBytes = model->threads * sizeof(Share);
  if (!context->shares.data) {
    if (!reserve(context, &context->shares, shareBytes)) {
      onnxccFailAllocation(context, (int64_t)shareBytes);
      return context->status;
    }
    __builtin_memset(context->shares.data, 0, shareBytes);
  }
  context->lastWorkers = workers;
  _Alignas(Separation) atomic_int open = workers;
  int64_t chunkSize = (count - 1) / ((int64_t)workers * MaxChunksPerWorker) + 1;
  Job job = {
      .task = task,
      .closure = closure,
      .count = count,
      .chunkSize = chunkSize,
      .chunks = (count - 1) / chunkSize + 1,
      .shares = (Share *)context->shares.data,
      .number = ++context->jobs,
      .open = &open,
      .scratch = context->scratch.data,
      .scratchStride = context->scratchStride,
      .floatMode = model->floatMode,
      .root = context->root,
      .caller = onnxccThisThread(),
      .workers = workers,
      .isBackward = isBackward,
  };
  model->pool->run(model->pool, work, &job, workers);
  return onnxccPoll(context);
}
