//===- Linux.c - The system on Linux --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Linux.h"

#ifdef __aarch64__
unsigned long onnxccGetCapabilities(void) { return getauxval(AT_HWCAP); }
#endif

int64_t onnxccNow(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

void *onnxccAllocateAligned(size_t alignment, size_t bytes) {
  void *memory;
  if (posix_memalign(&memory, alignment, bytes))
    return NULL;
  if (alignment == HugePage)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void onnxccFreeAligned(void *memory, size_t bytes) {
  // `free` may keep the pages for itself.
  if (bytes >= HugePage && ((uintptr_t)memory | bytes) % HugePage == 0)
    madvise(memory, bytes, MADV_DONTNEED);
  free(memory);
}

void *onnxccAllocateUnforked(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if ((intptr_t)memory == -1)
    return NULL;
  madvise(memory, bytes, MADV_WIPEONFORK);
  return memory;
}

void onnxccFreeUnforked(void *memory, size_t bytes) { munmap(memory, bytes); }

const char *onnxccMapFile(const char *path, Buffer *mapping) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return ONNXCC_MISSING_FILE;
  int64_t size = lseek(file, 0, SEEK_END);
  void *data = size > 0
                   ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0)
                   : NULL;
  close(file);
  if ((intptr_t)data == -1)
    return ONNXCC_UNMAPPED_FILE;
  *mapping = (Buffer){data, data ? (size_t)size : 0};
  return NULL;
}

void onnxccUnmapFile(Buffer mapping) { munmap(mapping.data, mapping.capacity); }

static bool copyFolder(const char *file, char path[MaxPath]) {
  const char *slash = file ? strrchr(file, '/') : NULL;
  if (slash)
    snprintf(path, MaxPath, "%.*s", (int)(slash - file + 1), file);
  return slash;
}

/// Each line of the list is `BEGIN-END ... /PATH`.
static bool findMappedFolder(uintptr_t address, char path[MaxPath]) {
  int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  char text[2 * MaxPath];
  bool isFound = false;
  long kept = 0, count;
  while (file >= 0 && !isFound &&
         (count = read(file, text + kept, sizeof text - 1 - kept)) > 0) {
    text[kept + count] = 0;
    char *line = text;
    for (char *end; !isFound && (end = strchr(line, '\n')); line = end + 1) {
      *end = 0;
      isFound = strtoull(line, &line, 16) <= address &&
                address < strtoull(line + 1, &line, 16) &&
                copyFolder(strchr(line, '/'), path);
    }
    kept += text + count - line;
    __builtin_memmove(text, line, kept);
  }
  if (file >= 0)
    close(file);
  return isFound;
}

bool onnxccFindFolder(const void *address, bool asLoaded, char path[MaxPath]) {
  Dl_info info;
  if (asLoaded)
    return dladdr(address, &info) && copyFolder(info.dli_fname, path);
  return findMappedFolder((uintptr_t)address, path);
}

bool onnxccStartThread(ThreadHandle *thread, void *(*start)(void *),
                       void *argument) {
  // The program's signals are for its own threads.
  sigset_t blocked, original;
  sigfillset(&blocked);
  static const int faults[] = {SIGILL, SIGBUS, SIGFPE, SIGSEGV};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i)
    sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &original);
  int error = pthread_create(thread, NULL, start, argument);
  pthread_sigmask(SIG_SETMASK, &original, NULL);
  return !error;
}

void onnxccJoinThread(ThreadHandle thread) { pthread_join(thread, NULL); }
uintptr_t onnxccThisThread(void) { return pthread_self(); }
int32_t onnxccThisProcess(void) { return getpid(); }
void onnxccYield(void) { sched_yield(); }

void onnxccSleepWhile(_Atomic uint32_t *word, uint32_t value) {
  syscall(SYS_futex, word, (long)FUTEX_WAIT_PRIVATE, (long)value, NULL);
}

void onnxccWake(_Atomic uint32_t *word) {
  syscall(SYS_futex, word, (long)FUTEX_WAKE_PRIVATE, 1L);
}

void *onnxccOpenLocale(bool forLetters) {
  return forLetters ? newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)
                    : newlocale(LC_NUMERIC_MASK, "C", NULL);
}

void onnxccCloseLocale(void *locale) { freelocale(locale); }

double onnxccParseReal(const char *text, char **end, void *locale) {
  void *earlier = uselocale(locale);
  double number = strtod(text, end);
  uselocale(earlier);
  return number;
}

void onnxccPrintReal(char text[32], double number, void *locale) {
  void *earlier = uselocale(locale);
  snprintf(text, 32, "%.8g", number);
  uselocale(earlier);
}

uint32_t onnxccChangeLetter(uint32_t letter, bool toUpper, void *locale) {
  return toUpper ? towupper_l(letter, locale) : towlower_l(letter, locale);
}
