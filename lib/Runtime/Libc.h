//===- Libc.h - All that the runtime uses of libc and Linux ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Declared here so that building needs no sysroot. Nothing below depends on the
// size of a libc type that differs between 64-bit targets.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_RUNTIME_LIBC_H
#define ONNXCC_LIB_RUNTIME_LIBC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming)

#if defined(__x86_64__) && defined(__linux__)
enum { SYS_futex = 202, SYS_sched_getaffinity = 204 };
static inline void pauseCPU(void) { __builtin_ia32_pause(); }
enum { FlushingMode = 0x8040 };
static inline uint64_t getFloatMode(void) { return __builtin_ia32_stmxcsr(); }
static inline void setFloatMode(uint64_t mode) {
  __builtin_ia32_ldmxcsr((uint32_t)mode);
}
#elif defined(__aarch64__) && defined(__linux__)
enum { SYS_futex = 98, SYS_sched_getaffinity = 123 };
static inline void pauseCPU(void) { __asm__ volatile("isb"); }
enum { FlushingMode = 1 << 24 };
static inline uint64_t getFloatMode(void) {
  return __builtin_arm_rsr64("fpcr");
}
static inline void setFloatMode(uint64_t mode) {
  __builtin_arm_wsr64("fpcr", mode);
}
#else
#error "the runtime has no system call numbers for this target"
#endif

enum {
  AT_HWCAP = 16,
  CLOCK_MONOTONIC = 1,
  FUTEX_WAIT_PRIVATE = 128,
  FUTEX_WAKE_PRIVATE = 129,
  LC_CTYPE_MASK = 1,
  LC_NUMERIC_MASK = 2,
  MADV_DONTNEED = 4,
  MADV_HUGEPAGE = 14,
  MADV_WIPEONFORK = 18,
  MAP_PRIVATE = 2,
  MAP_ANONYMOUS = 0x20,
  O_RDONLY = 0,
  O_CLOEXEC = 0x80000,
  PROT_READ = 1,
  PROT_WRITE = 2,
  SEEK_END = 2,
  SIG_SETMASK = 2,
  SIGILL = 4,
  SIGBUS = 7,
  SIGFPE = 8,
  SIGSEGV = 11
};

typedef unsigned long pthread_t;
typedef struct {
  uint64_t bits[16];
} sigset_t;
typedef struct {
  const char *dli_fname;
  void *dli_fbase;
  const char *dli_sname;
  void *dli_saddr;
} Dl_info;
struct timespec {
  int64_t tv_sec;
  int64_t tv_nsec;
};

#pragma GCC visibility push(default)

void *calloc(size_t count, size_t size);
void free(void *memory);
int posix_memalign(void **memory, size_t alignment, size_t size);
void *mmap(void *address, size_t size, int protection, int flags, int file,
           int64_t offset);
int munmap(void *address, size_t size);
int madvise(void *address, size_t size, int advice);

char *strchr(const char *text, int character);
int strcmp(const char *left, const char *right);
size_t strcspn(const char *text, const char *stops);
size_t strlen(const char *text);
int strncmp(const char *left, const char *right, size_t size);
char *strrchr(const char *text, int character);
long strtol(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
double strtod(const char *text, char **end);
int memcmp(const void *left, const void *right, size_t size);
void *memmem(const void *text, size_t size, const void *part, size_t partSize);
int snprintf(char *buffer, size_t size, const char *format, ...);
int vsnprintf(char *buffer, size_t size, const char *format, va_list values);
void qsort(void *items, size_t count, size_t size,
           int (*compare)(const void *, const void *));

double cos(double angle);
double sin(double angle);

void *newlocale(int categories, const char *name, void *base);
void *uselocale(void *locale);
void freelocale(void *locale);
uint32_t towlower_l(uint32_t character, void *locale);
uint32_t towupper_l(uint32_t character, void *locale);

int open(const char *path, int flags, ...);
long read(int file, void *buffer, size_t size);
int64_t lseek(int file, int64_t offset, int whence);
int close(int file);
int dladdr(const void *address, Dl_info *info);
unsigned long getauxval(unsigned long type);
int getpid(void);
long syscall(long number, ...);
int clock_gettime(int clock, struct timespec *time);
int sched_yield(void);

int pthread_create(pthread_t *thread, const void *attributes,
                   void *(*start)(void *), void *argument);
pthread_t pthread_self(void);
int pthread_join(pthread_t thread, void **result);
int pthread_sigmask(int how, const sigset_t *set, sigset_t *old);
int sigfillset(sigset_t *set);
int sigdelset(sigset_t *set, int signal);

#pragma GCC visibility pop

// NOLINTEND(readability-identifier-naming)

#endif // ONNXCC_LIB_RUNTIME_LIBC_H
