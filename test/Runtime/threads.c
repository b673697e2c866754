// RUN: %run-with-sum

#include "Inputs/Helpers.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Callers = 4, MaxRows = 5000 };

static int countThreads(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/task");
  for (struct dirent *entry; (entry = readdir(folder));)
    count += entry->d_name[0] != '.';
  closedir(folder);
  return count;
}

/// Calls with fewer tasks than threads, and with many more.
static void *call(void *model) {
  static atomic_int seed;
  float data[2 * MaxRows];
  onnxcc_context *context = createContext(model);
  for (int64_t i = 0; i < 300; ++i)
    checkSum(context, data, i % 2 ? i % 7 : i * 997 % MaxRows, seed++);
  onnxcc_destroy_context(context);
  return NULL;
}

static void callAtOnce(onnxcc_model *first, onnxcc_model *second) {
  pthread_t threads[Callers];
  for (int i = 0; i < Callers; ++i)
    pthread_create(&threads[i], NULL, call, i % 2 ? first : second);
  for (int i = 0; i < Callers; ++i)
    pthread_join(threads[i], NULL);
}

static void threadsStartOnFirstNeed(void) {
  onnxcc_model *alone = createModel(1, NULL), *model = createModel(3, NULL);
  assert(onnxcc_thread_count(alone) == 1 && onnxcc_thread_count(model) == 3);
  call(alone);
  assert(countThreads() == 1);
  call(model);
  assert(countThreads() == 3);
  // By now they have gone to sleep.
  usleep(20000);
  call(model);
  onnxcc_destroy_model(model);
  onnxcc_destroy_model(alone);
}

static void callersShareAModel(void) {
  onnxcc_model *model = createModel(3, NULL);
  callAtOnce(model, model);
  onnxcc_destroy_model(model);
}

static void modelsShareAPool(void) {
  onnxcc_pool *pool;
  onnxcc_create_pool(sum_library(), 3, &pool, NULL);
  onnxcc_model *few = createModel(2, pool), *all = createModel(8, pool);
  assert(onnxcc_thread_count(few) == 2 && onnxcc_thread_count(all) == 3);
  callAtOnce(few, all);
  onnxcc_destroy_model(few);
  call(all);
  onnxcc_destroy_model(all);
  onnxcc_destroy_pool(pool);
}

/// The least that a pool may do: one worker, and not the first.
static void runLastWorker(onnxcc_pool *pool, void (*work)(void *, int32_t),
                          void *job, int32_t workers) {
  ++*(int *)pool->user;
  work(job, workers - 1);
}

static void callerLendsAPool(void) {
  int jobs = 0;
  onnxcc_pool pool = {sizeof pool, 4, runLastWorker, NULL, &jobs};
  onnxcc_model *model = createModel(0, &pool);
  call(model);
  assert(jobs > 0);
  onnxcc_destroy_model(model);
}

static void modelSurvivesFork(void) {
  onnxcc_model *model = createModel(2, NULL);
  call(model);
  pid_t child = fork();
  call(model);
  onnxcc_destroy_model(model);
  if (!child)
    _exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  assert(status == 0);
}

int main(void) {
  // A deadlock ends the test.
  alarm(300);
  threadsStartOnFirstNeed();
  callersShareAModel();
  modelsShareAPool();
  callerLendsAPool();
  modelSurvivesFork();
}
