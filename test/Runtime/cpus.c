// The default thread count follows the affinity mask and the control group, and
// an idle pool sleeps.
// RUN: %run-with-sum

// NOLINTNEXTLINE(bugprone-reserved-identifier)
#define _GNU_SOURCE
#include "Inputs/Helpers.h"

#include <dirent.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/// Paths and contents in turn: all the files that the library can open.
static const char *const *files;

int open(const char *path, int flags, ...) {
  for (const char *const *file = files; *file; file += 2) {
    if (strcmp(path, *file) != 0)
      continue;
    int descriptor = memfd_create("", 0);
    pwrite(descriptor, file[1], strlen(file[1]), 0);
    return descriptor;
  }
  return -1;
}

static int32_t countWith(const char *const *given) {
  files = given;
  onnxcc_model *model = createModel(0, NULL);
  int32_t count = onnxcc_thread_count(model);
  onnxcc_destroy_model(model);
  return count;
}

#define COUNT_WITH(...) countWith((const char *[]){__VA_ARGS__, NULL})

static void countFollowsTheLimits(void) {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  int all = CPU_COUNT(&set);
  const char *self = "/proc/self/cgroup", *max = "/sys/fs/cgroup/a/cpu.max";
  assert(COUNT_WITH(self, "0::/a/b\n", max, "max 100000\n") == all);
  assert(COUNT_WITH(self, "0::/a/b\n", max, "50000 100000\n") == 1);
  assert(COUNT_WITH(self, "0::/a\n", max, "150000 100000\n") ==
         (all > 1 ? 2 : 1));
  assert(COUNT_WITH(self, "3:cpuset:/\n2:cpuacct,cpu:/a\n",
                    "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "1000\n",
                    "/sys/fs/cgroup/cpu/cpu.cfs_period_us", "1000\n") == 1);
  assert(COUNT_WITH(self, "2:cpu,cpuacct:/\n",
                    "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "1000\n",
                    "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us",
                    "1000\n") == 1);
  // Two hardware threads of one core count once.
  assert(
      COUNT_WITH("/sys/devices/system/cpu/cpu1/topology/thread_siblings_list",
                 "0-1\n") == all - (CPU_ISSET(0, &set) && CPU_ISSET(1, &set)));

  CPU_ZERO(&set);
  CPU_SET(sched_getcpu(), &set);
  sched_setaffinity(0, sizeof set, &set);
  assert(COUNT_WITH(NULL) == 1);
}

static int countRunningThreads(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/task");
  for (struct dirent *entry; (entry = readdir(folder));) {
    char path[300], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%s/stat", entry->d_name);
    FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "r");
    if (!file)
      continue;
    count += fscanf(file, "%*d %*s %c", &state) == 1 && state == 'R';
    fclose(file);
  }
  closedir(folder);
  return count;
}

static void idlePoolSleeps(void) {
  float data[200];
  onnxcc_model *model = createModel(3, NULL);
  onnxcc_context *context = createContext(model);
  checkSum(context, data, 100, 0);
  while (countRunningThreads() > 1)
    usleep(1000);
  for (int i = 0; i < 100; ++i, usleep(200))
    assert(countRunningThreads() == 1);
  onnxcc_destroy_context(context);
  onnxcc_destroy_model(model);
}

int main(void) {
  // A pool that spins for ever ends the test.
  alarm(300);
  idlePoolSleeps();
  countFollowsTheLimits();
}
