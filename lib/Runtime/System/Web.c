//===- Web.c - The system in WebAssembly ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `Output/Web/session.mjs` is its other half.
//
//===----------------------------------------------------------------------===//

#include "../Runtime.h"

#define IMPORT(name) __attribute__((import_module("host"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("now") double getMilliseconds(void);
IMPORT("startThread")
void startWorker(void *(*start)(void *), void *argument, char *stack);
IMPORT("parseReal")
bool parseReal(const char *text, size_t length, double *number);
IMPORT("printReal") void printReal(char *text, double number);
IMPORT("changeLetter") uint32_t changeLetter(uint32_t letter, bool toUpper);

/// The weights file, which the session has copied into memory.
static Buffer weights;
static onnxcc_context *context;
static onnxcc_error error;

//===----------------------------------------------------------------------===//
// What the session calls. Each instance has one model and one context.
//===----------------------------------------------------------------------===//

EXPORT("allocate") void *onnxccWebAllocate(size_t bytes) {
  return onnxccAllocateAligned(Separation, bytes);
}

EXPORT("free") void onnxccWebFree(void *memory) { free(memory); }

/// This and the next give the message of a failure, or null.
EXPORT("open")
const char *onnxccWebOpen(const onnxcc_library *library, char *data,
                          size_t bytes, int32_t threads, uint32_t seed) {
  weights = (Buffer){data, bytes};
  onnxcc_options options = onnxcc_default_options();
  options.threads = threads;
  options.seed = (uint64_t)seed << 1 | 1;
  onnxcc_model *model;
  return onnxcc_create_model(library, &options, &model, &error) ||
                 onnxccCreateContext(model, &context, &error)
             ? error.message
             : NULL;
}

EXPORT("run")
const char *onnxccWebRun(const onnxcc_value *inputs, size_t count,
                         const uint8_t *wanted) {
  onnxcc_run_options options = onnxcc_default_run_options();
  options.wanted = wanted;
  return onnxccRunWith(context, inputs, count, &options, &error) ? error.message
                                                                 : NULL;
}

EXPORT("output") const onnxcc_value *onnxccWebOutput(size_t index) {
  return onnxccGetOutput(context, index);
}

/// A worker calls this, once its stack pointer is set.
EXPORT("serve") void onnxccWebServe(void *(*start)(void *), void *argument) {
  start(argument);
}

//===----------------------------------------------------------------------===//
// The system
//===----------------------------------------------------------------------===//

/// The engine has refused the module if it lacks an instruction.
onnxcc_status onnxccCheckCPU(const onnxcc_library *library,
                             onnxcc_error *failure) {
  return ONNXCC_OK;
}

int32_t onnxccCountCPUs(void) { return 1; }
int64_t onnxccNow(void) { return (int64_t)(getMilliseconds() * 1e6); }

void onnxccFreeAligned(void *memory, size_t bytes) { free(memory); }
void *onnxccAllocateUnforked(size_t bytes) { return calloc(1, bytes); }
void onnxccFreeUnforked(void *memory, size_t bytes) { free(memory); }

const char *onnxccMapFile(const char *path, Buffer *mapping) {
  *mapping = weights;
  return NULL;
}

void onnxccUnmapFile(Buffer mapping) {}

bool onnxccFindFolder(const void *address, bool asLoaded, char path[MaxPath]) {
  return false;
}

enum { StackBytes = 1 << 18 };
/// Where the workers' stacks begin. The caller's is the first thing in memory.
static uintptr_t lowestStack = UINTPTR_MAX;

bool onnxccStartThread(ThreadHandle *thread, void *(*start)(void *),
                       void *argument) {
  char *stack = onnxccAllocateAligned(Separation, StackBytes);
  if (!stack)
    return false;
  lowestStack = (uintptr_t)stack < lowestStack ? (uintptr_t)stack : lowestStack;
  startWorker(start, argument, stack + StackBytes);
  return true;
}

/// The session ends its workers itself.
void onnxccJoinThread(ThreadHandle thread) {}

uintptr_t onnxccThisThread(void) {
  return (uintptr_t)__builtin_frame_address(0) >= lowestStack;
}

int32_t onnxccThisProcess(void) { return 1; }
void onnxccYield(void) {}

void onnxccSleepWhile(_Atomic uint32_t *word, uint32_t value) {
  // A page's own thread must not wait.
  if (onnxccThisThread())
    __builtin_wasm_memory_atomic_wait32((int *)word, (int)value, -1);
}

void onnxccWake(_Atomic uint32_t *word) {
  __builtin_wasm_memory_atomic_notify((int *)word, 1);
}

void *onnxccOpenLocale(bool forLetters) { return &error; }
void onnxccCloseLocale(void *locale) {}

double onnxccParseReal(const char *text, char **end, void *locale) {
  double number = 0;
  size_t length = strlen(text);
  *end = (char *)text + (parseReal(text, length, &number) ? length : 0);
  return number;
}

void onnxccPrintReal(char text[32], double number, void *locale) {
  printReal(text, number);
}

uint32_t onnxccChangeLetter(uint32_t letter, bool toUpper, void *locale) {
  return changeLetter(letter, toUpper);
}
