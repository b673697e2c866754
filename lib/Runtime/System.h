//===- System.h - All that differs between systems ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `System/` implements it for each.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_RUNTIME_SYSTEM_H
#define ONNXCC_LIB_RUNTIME_SYSTEM_H

#include "Libc.h"

#include <stdatomic.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum { MaxPath = 4096, MaxThreads = 1024 };

typedef struct Buffer {
  char *data;
  size_t capacity;
} Buffer;

// The processor

#if defined(__x86_64__)
static inline void pauseCPU(void) { __builtin_ia32_pause(); }
enum { FlushingMode = 0x8040 };
static inline uint64_t getFloatMode(void) { return __builtin_ia32_stmxcsr(); }
static inline void setFloatMode(uint64_t mode) {
  __builtin_ia32_ldmxcsr((uint32_t)mode);
}
#elif defined(__aarch64__)
static inline void pauseCPU(void) { __asm__ volatile("isb"); }
enum { FlushingMode = 1 << 24 };
static inline uint64_t getFloatMode(void) {
  return __builtin_arm_rsr64("fpcr");
}
static inline void setFloatMode(uint64_t mode) {
  __builtin_arm_wsr64("fpcr", mode);
}
/// The features that Linux reports.
unsigned long onnxccGetCapabilities(void);
#else
static inline void pauseCPU(void) {}
enum { FlushingMode = 0 };
static inline uint64_t getFloatMode(void) { return 0; }
static inline void setFloatMode(uint64_t mode) {}
#endif

/// How many cores this process may use.
int32_t onnxccCountCPUs(void);
/// Nanoseconds on a clock that never goes back.
int64_t onnxccNow(void);

// Memory

enum {
  /// Keeps threads' data apart. CPUs fetch cache lines in pairs.
  Separation = 128,
  HugePage = 2 << 20
};
#ifdef __linux__
enum { HasHugePages = true };
#else
enum { HasHugePages = false };
#endif
#ifdef __wasm__
enum { AnyThreadAllocates = false };
#else
enum { AnyThreadAllocates = true };
#endif

/// `alignment` is `Separation` or `HugePage`, and divides `bytes`.
void *onnxccAllocateAligned(size_t alignment, size_t bytes);
void onnxccFreeAligned(void *memory, size_t bytes);
/// Aligned zeros, which a forked child finds zero again.
void *onnxccAllocateUnforked(size_t bytes);
void onnxccFreeUnforked(void *memory, size_t bytes);

// Files

/// Gives what went wrong, or null.
const char *onnxccMapFile(const char *path, Buffer *mapping);
void onnxccUnmapFile(Buffer mapping);
#define ONNXCC_MISSING_FILE                                                    \
  "is missing or cannot be read; keep it beside the library"
#define ONNXCC_UNMAPPED_FILE "cannot be mapped into memory"
/// Writes the folder of the library or program that holds `address`, with its
/// last separator. It is that of the name it was loaded by, or else the true
/// one. Gives whether that is known.
bool onnxccFindFolder(const void *address, bool asLoaded, char path[MaxPath]);

// Threads

typedef uintptr_t ThreadHandle;
/// The thread may begin much later, or never.
bool onnxccStartThread(ThreadHandle *thread, void *(*start)(void *),
                       void *argument);
void onnxccJoinThread(ThreadHandle thread);
uintptr_t onnxccThisThread(void);
int32_t onnxccThisProcess(void);
void onnxccYield(void);
/// May return early.
void onnxccSleepWhile(_Atomic uint32_t *word, uint32_t value);
void onnxccWake(_Atomic uint32_t *word);

// Text, whatever the program's locale

/// What the next three need, or null if it cannot be had.
void *onnxccOpenLocale(bool forLetters);
void onnxccCloseLocale(void *locale);
/// As `strtod`.
double onnxccParseReal(const char *text, char **end, void *locale);
/// As `%.8g`, for a finite number.
void onnxccPrintReal(char text[32], double number, void *locale);
uint32_t onnxccChangeLetter(uint32_t letter, bool toUpper, void *locale);

#pragma GCC visibility pop

#endif // ONNXCC_LIB_RUNTIME_SYSTEM_H
