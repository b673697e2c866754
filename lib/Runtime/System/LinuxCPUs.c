//===- LinuxCPUs.c - The cores that a process may use ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Linux.h"

/// Reads a short file as a string, which is empty on failure.
static void readFile(const char *folder, const char *name, char *text,
                     size_t capacity) {
  char path[MaxPath + 32];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  long size = file < 0 ? 0 : read(file, text, capacity - 1);
  text[size < 0 ? 0 : size] = 0;
  if (file >= 0)
    close(file);
}

/// The quota of one control group in CPUs, rounded up; or 0 if it has none.
static long readQuota(const char *folder, bool version2) {
  char text[64], *rest;
  readFile(folder, version2 ? "cpu.max" : "cpu.cfs_quota_us", text,
           sizeof text);
  long quota = strtoll(text, &rest, 10);
  if (quota <= 0)
    return 0;
  if (!version2) {
    readFile(folder, "cpu.cfs_period_us", text, sizeof text);
    rest = text;
  }
  long period = strtoll(rest, NULL, 10);
  return period > 0 ? (quota - 1) / period + 1 : 0;
}

/// Applies the quotas of `group` and its ancestors. Inside a container only the
/// root may exist, and it then stands for the container's group.
static int32_t limitByGroup(int32_t cpus, const char *root, const char *group,
                            bool version2) {
  char folder[MaxPath];
  snprintf(folder, sizeof folder, "%s%s", root, group);
  for (;;) {
    long quota = readQuota(folder, version2);
    if (quota && quota < cpus)
      cpus = (int32_t)quota;
    char *slash = strrchr(folder + strlen(root), '/');
    if (!slash)
      return cpus;
    *slash = 0;
  }
}

static bool listsCPUController(const char *list) {
  for (;;) {
    size_t length = strcspn(list, ",:");
    if (length == 3 && strncmp(list, "cpu", 3) == 0)
      return true;
    if (list[length] != ',')
      return false;
    list += length + 1;
  }
}

static int32_t limitByGroups(int32_t cpus) {
  // Each line is "id:controllers:path", with no controllers in version 2.
  char text[2 * MaxPath];
  readFile("/proc/self", "cgroup", text, sizeof text);
  for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
    *end = 0;
    char *controllers = strchr(line, ':');
    char *path = controllers ? strchr(++controllers, ':') : NULL;
    if (path && path == controllers) {
      cpus = limitByGroup(cpus, "/sys/fs/cgroup", path + 1, true);
    } else if (path && listsCPUController(controllers)) {
      static const char *const mounts[] = {"/sys/fs/cgroup/cpu",
                                           "/sys/fs/cgroup/cpu,cpuacct",
                                           "/sys/fs/cgroup/cpuacct,cpu"};
      for (size_t i = 0; i < sizeof mounts / sizeof *mounts; ++i)
        cpus = limitByGroup(cpus, mounts[i], path + 1, false);
    }
  }
  return cpus;
}

/// The first CPU of the core that `cpu` is a hardware thread of.
static long findCore(long cpu) {
  char folder[64], text[32];
  snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%ld/topology",
           cpu);
  readFile(folder, "thread_siblings_list", text, sizeof text);
  long first = *text ? strtoll(text, NULL, 10) : cpu;
  return first >= 0 && first < cpu ? first : cpu;
}

int32_t onnxccCountCPUs(void) {
  uint64_t mask[128], cores[128] = {0};
  long bytes = syscall(SYS_sched_getaffinity, 0L, sizeof mask, mask);
  int32_t cpus = 0;
  for (long cpu = 0; cpu < 8 * bytes; ++cpu) {
    if (!(mask[cpu / 64] >> cpu % 64 & 1))
      continue;
    long core = findCore(cpu);
    cpus += !(cores[core / 64] >> core % 64 & 1);
    cores[core / 64] |= (uint64_t)1 << core % 64;
  }
  if (cpus <= 1)
    return 1;
  return limitByGroups(cpus < MaxThreads ? cpus : MaxThreads);
}
