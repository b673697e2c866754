//===- Linux.h - What the runtime uses of glibc and musl ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Declared here so that building needs no sysroot. Nothing below differs
// between the two, or between the architectures.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_RUNTIME_SYSTEM_LINUX_H
#define ONNXCC_LIB_RUNTIME_SYSTEM_LINUX_H

#include "../System.h"

// NOLINTBEGIN(readability-identifier-naming)

#ifdef __x86_64__
enum { SYS_futex = 202, SYS_sched_getaffinity = 204 };
#else
enum { SYS_futex = 98, SYS_sched_getaffinity = 123 };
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

int posix_memalign(void **memory, size_t alignment, size_t size);
void *mmap(void *address, size_t size, int protection, int flags, int file,
           int64_t offset);
int munmap(void *address, size_t size);
int madvise(void *address, size_t size, int advice);

char *strrchr(const char *text, int character);
double strtod(const char *text, char **end);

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

#endif // ONNXCC_LIB_RUNTIME_SYSTEM_LINUX_H
