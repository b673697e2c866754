//===- Pool.c - The built-in thread pool ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The caller posts the job to the mailboxes of a few helper threads, which each
// post it to a few more, and all work on it. One that runs out of work takes
// back its posts that nobody has picked up, so it never waits for a thread to
// wake. A caller that finds the pool busy works alone.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

enum {
  /// Long enough to bridge the serial kernels between parallel ones.
  SpinNanoseconds = 1000 * 1000,
  /// After this, a spinning thread offers its CPU to any that needs it.
  YieldNanoseconds = 50 * 1000
};

/// States of a mailbox. `Awaited` is `Working` with the caller asleep.
enum { Idle, Posted, Working, Awaited, Stopped };

typedef struct Helper {
  _Alignas(Separation) _Atomic uint32_t state;
  _Atomic uint32_t asleep;
  void (*work)(void *job, int32_t worker);
  void *job;
  /// Its own number, and how many take part in the job.
  int32_t worker, workers;
  ThreadHandle thread;
} Helper;

/// Lives in memory that is zero in a forked child, which therefore sees a free
/// pool without threads, and starts its own.
typedef struct Team {
  atomic_bool busy;
  bool cannotGrow;
  int32_t started;
  int process;
  Helper helpers[];
} Team;

static size_t teamBytes(int32_t threads) {
  return sizeof(Team) + (size_t)(threads - 1) * sizeof(Helper);
}

/// Returns whether `word` changed from `value` before it was time to sleep.
static bool spinWhile(_Atomic uint32_t *word, uint32_t value) {
  for (int64_t start = 0;;) {
    for (int i = 0; i < 128; ++i) {
      if (atomic_load_explicit(word, memory_order_acquire) != value)
        return true;
      pauseCPU();
    }
    int64_t time = onnxccNow();
    if (!start)
      start = time;
    if (time - start > SpinNanoseconds)
      return false;
    if (time - start > YieldNanoseconds)
      onnxccYield();
  }
}

static void wakeIfAsleep(Helper *helper) {
  if (atomic_load(&helper->asleep) && atomic_exchange(&helper->asleep, 0))
    onnxccWake(&helper->asleep);
}

/// Returns once `helper` is done with the job, or will never start on it.
static void recall(Helper *helper) {
  uint32_t state = atomic_load_explicit(&helper->state, memory_order_acquire);
  if (state == Posted &&
      atomic_compare_exchange_strong(&helper->state, &state, Idle))
    return;
  if (state == Idle || spinWhile(&helper->state, Working))
    return;
  if (atomic_compare_exchange_strong(&helper->state, &state, Awaited))
    while (atomic_load(&helper->state) == Awaited)
      onnxccSleepWhile(&helper->state, Awaited);
}

/// Does the part of `worker`, while the helpers below it in the tree do theirs.
static void lead(Helper *helpers, int32_t worker, int32_t workers,
                 void (*work)(void *, int32_t), void *job) {
  enum { Branches = 4 };
  int32_t first = worker * Branches,
          end = first + Branches < workers ? first + Branches : workers - 1;
  for (int32_t i = first; i < end; ++i) {
    helpers[i].work = work;
    helpers[i].job = job;
    helpers[i].workers = workers;
    atomic_store_explicit(&helpers[i].state, Posted, memory_order_release);
  }
  if (first < end)
    atomic_thread_fence(memory_order_seq_cst);
  for (int32_t i = first; i < end; ++i)
    wakeIfAsleep(&helpers[i]);
  work(job, worker);
  for (int32_t i = first; i < end; ++i)
    recall(&helpers[i]);
}

static void *serve(void *opaque) {
  Helper *self = opaque;
  for (;;) {
    if (!spinWhile(&self->state, Idle)) {
      // Either this sees the post, or `wakeIfAsleep` sees the flag.
      atomic_store(&self->asleep, 1);
      if (atomic_load(&self->state) == Idle)
        onnxccSleepWhile(&self->asleep, 1);
      atomic_store(&self->asleep, 0);
      continue;
    }
    uint32_t state = Posted;
    if (atomic_compare_exchange_strong(&self->state, &state, Working)) {
      lead(self - (self->worker - 1), self->worker, self->workers, self->work,
           self->job);
      if (atomic_exchange(&self->state, Idle) == Awaited)
        onnxccWake(&self->state);
    } else if (state == Stopped) {
      return NULL;
    }
  }
}

/// Threads start on first need, so a model of small kernels never has any.
static void startHelpers(Team *team, int32_t count) {
  team->process = onnxccThisProcess();
  for (; team->started < count; ++team->started) {
    Helper *helper = &team->helpers[team->started];
    helper->worker = team->started + 1;
    if (!onnxccStartThread(&helper->thread, serve, helper)) {
      team->cannotGrow = true;
      break;
    }
  }
}

static void run(onnxcc_pool *pool, void (*work)(void *, int32_t), void *job,
                int32_t workers) {
  Team *team = pool->user;
  if (atomic_exchange_explicit(&team->busy, true, memory_order_acquire)) {
    work(job, 0);
    return;
  }
  int32_t count = (workers < pool->threads ? workers : pool->threads) - 1;
  if (team->started < count && !team->cannotGrow)
    startHelpers(team, count);
  if (team->started < count)
    count = team->started;

  lead(team->helpers, 0, count + 1, work, job);
  atomic_store_explicit(&team->busy, false, memory_order_release);
}

static void destroy(onnxcc_pool *pool) {
  Team *team = pool->user;
  // Where the kernel cannot wipe the team, a forked child still has the list of
  // its parent's threads. They pick up no posts, and cannot be joined.
  int32_t count = team->process == onnxccThisProcess() ? team->started : 0;
  for (int32_t i = 0; i < count; ++i) {
    atomic_store(&team->helpers[i].state, Stopped);
    wakeIfAsleep(&team->helpers[i]);
  }
  for (int32_t i = 0; i < count; ++i)
    onnxccJoinThread(team->helpers[i].thread);
  onnxccFreeUnforked(team, teamBytes(pool->threads));
  free(pool);
}

onnxcc_status onnxccCheckThreadCount(int32_t threads, onnxcc_error *error) {
  if (threads >= 0 && threads <= MaxThreads)
    return ONNXCC_OK;
  return onnxccReport(error, ONNXCC_INVALID_ARGUMENT,
                      "the thread count is %d, expected 0 to %d", threads,
                      MaxThreads);
}

onnxcc_status onnxccCreatePool(int32_t threads, onnxcc_pool **result,
                               onnxcc_error *error) {
  *result = NULL;
  onnxcc_status status = onnxccCheckThreadCount(threads, error);
  if (status)
    return status;
  if (!threads)
    threads = onnxccCountCPUs();

  onnxcc_pool *pool = calloc(1, sizeof *pool);
  void *team = pool ? onnxccAllocateUnforked(teamBytes(threads)) : NULL;
  if (!team) {
    free(pool);
    return onnxccReport(error, ONNXCC_OUT_OF_MEMORY, "cannot allocate a pool");
  }
  *pool = (onnxcc_pool){sizeof *pool, threads, run, destroy, team};
  *result = pool;
  return ONNXCC_OK;
}
