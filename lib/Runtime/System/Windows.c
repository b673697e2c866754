//===- Windows.c - The system on Windows ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// It needs Windows 10, whose C runtime is part of the system.
// `Output/COFF.cpp` says which DLL has each of these functions.
//
//===----------------------------------------------------------------------===//

#include "../System.h"

// NOLINTBEGIN(*-reserved-identifier,readability-identifier-naming,misc-*)

typedef struct {
  uint64_t mask;
  int32_t relationship;
  uint64_t details[2];
} ProcessorInformation;

int CloseHandle(void *handle);
void *CreateFileMappingW(void *file, void *security, uint32_t protection,
                         uint32_t high, uint32_t low, const uint16_t *name);
void *CreateFileW(const uint16_t *path, uint32_t access, uint32_t sharing,
                  void *security, uint32_t creation, uint32_t flags,
                  void *like);
void *CreateThread(void *security, size_t stack, void *(*start)(void *),
                   void *argument, uint32_t flags, uint32_t *id);
void *GetCurrentProcess(void);
uint32_t GetCurrentThreadId(void);
int GetFileSizeEx(void *file, int64_t *size);
int GetLogicalProcessorInformation(ProcessorInformation *list, uint32_t *bytes);
uint32_t GetModuleFileNameW(void *module, uint16_t *path, uint32_t size);
int GetModuleHandleExW(uint32_t flags, const void *address, void **module);
int GetProcessAffinityMask(void *process, uint64_t *own, uint64_t *all);
int LCMapStringEx(const uint16_t *locale, uint32_t flags, const uint16_t *text,
                  int length, uint16_t *result, int room, void *version,
                  void *reserved, intptr_t handle);
void *MapViewOfFile(void *mapping, uint32_t access, uint32_t high, uint32_t low,
                    size_t bytes);
int MultiByteToWideChar(uint32_t page, uint32_t flags, const char *text,
                        int length, uint16_t *result, int room);
int QueryPerformanceCounter(int64_t *count);
int QueryPerformanceFrequency(int64_t *frequency);
int SwitchToThread(void);
int UnmapViewOfFile(const void *view);
uint32_t WaitForSingleObject(void *handle, uint32_t milliseconds);
int WaitOnAddress(volatile void *word, void *value, size_t bytes,
                  uint32_t milliseconds);
void WakeByAddressSingle(void *word);
int WideCharToMultiByte(uint32_t page, uint32_t flags, const uint16_t *text,
                        int length, char *result, int room,
                        const char *substitute, int *substitutes);

void _aligned_free(void *memory);
void *_aligned_malloc(size_t bytes, size_t alignment);
void *_create_locale(int category, const char *name);
void _free_locale(void *locale);
int __stdio_common_vsprintf(uint64_t options, char *buffer, size_t size,
                            const char *format, void *locale, va_list values);
double _strtod_l(const char *text, char **end, void *locale);

/// Code that uses floats refers to it.
int _fltused;

// NOLINTEND(*-reserved-identifier,readability-identifier-naming,misc-*)

enum { Forever = -1, StandardPrinting = 2, UTF8 = 65001 };

// The C runtime has these two only in its headers.
int vsnprintf(char *buffer, size_t size, const char *format, va_list values) {
  return __stdio_common_vsprintf(StandardPrinting, buffer, size, format, NULL,
                                 values);
}

int snprintf(char *buffer, size_t size, const char *format, ...) {
  va_list values;
  va_start(values, format);
  int length = vsnprintf(buffer, size, format, values);
  va_end(values);
  return length;
}

int32_t onnxccCountCPUs(void) {
  enum { Core = 0 };
  ProcessorInformation list[512];
  uint32_t bytes = sizeof list;
  uint64_t own = 0, all;
  if (!GetLogicalProcessorInformation(list, &bytes))
    return 1;
  // A process that spans several groups of processors has no mask.
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  int32_t cores = 0;
  for (size_t i = 0; i < bytes / sizeof *list; ++i)
    cores += list[i].relationship == Core && (!own || list[i].mask & own);
  return cores ? cores : 1;
}

int64_t onnxccNow(void) {
  int64_t count, frequency, second = 1000000000;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&frequency);
  return count / frequency * second + count % frequency * second / frequency;
}

void *onnxccAllocateAligned(size_t alignment, size_t bytes) {
  return _aligned_malloc(bytes, alignment);
}

void onnxccFreeAligned(void *memory, size_t bytes) { _aligned_free(memory); }

void *onnxccAllocateUnforked(size_t bytes) {
  void *memory = _aligned_malloc(bytes, Separation);
  return memory ? __builtin_memset(memory, 0, bytes) : NULL;
}

void onnxccFreeUnforked(void *memory, size_t bytes) { _aligned_free(memory); }

const char *onnxccMapFile(const char *path, Buffer *mapping) {
  enum {
    ShareReadAndDelete = 5,
    OpenExisting = 3,
    PageReadOnly = 2,
    MapRead = 4
  };
  const uint32_t genericRead = 0x80000000;
  uint16_t wide[MaxPath];
  if (!MultiByteToWideChar(UTF8, 0, path, -1, wide, MaxPath))
    return ONNXCC_MISSING_FILE;
  void *file = CreateFileW(wide, genericRead, ShareReadAndDelete, NULL,
                           OpenExisting, 0, NULL);
  if ((intptr_t)file == -1)
    return ONNXCC_MISSING_FILE;
  int64_t size = 0;
  GetFileSizeEx(file, &size);
  void *section = CreateFileMappingW(file, NULL, PageReadOnly, 0, 0, NULL);
  void *data = section ? MapViewOfFile(section, MapRead, 0, 0, 0) : NULL;
  if (section)
    CloseHandle(section);
  CloseHandle(file);
  *mapping = (Buffer){data, data ? (size_t)size : 0};
  return size && !data ? ONNXCC_UNMAPPED_FILE : NULL;
}

void onnxccUnmapFile(Buffer mapping) { UnmapViewOfFile(mapping.data); }

bool onnxccFindFolder(const void *address, bool asLoaded, char path[MaxPath]) {
  enum { ByAddressUncounted = 6 };
  void *module;
  uint16_t wide[MaxPath];
  if (!GetModuleHandleExW(ByAddressUncounted, address, &module))
    return false;
  int length = (int)GetModuleFileNameW(module, wide, MaxPath);
  while (length > 0 && wide[length - 1] != '\\')
    --length;
  length =
      WideCharToMultiByte(UTF8, 0, wide, length, path, MaxPath - 1, NULL, NULL);
  path[length] = 0;
  return length;
}

bool onnxccStartThread(ThreadHandle *thread, void *(*start)(void *),
                       void *argument) {
  return *thread =
             (ThreadHandle)CreateThread(NULL, 0, start, argument, 0, NULL);
}

void onnxccJoinThread(ThreadHandle thread) {
  void *handle = (void *)thread; // NOLINT(performance-no-int-to-ptr)
  WaitForSingleObject(handle, (uint32_t)Forever);
  CloseHandle(handle);
}

uintptr_t onnxccThisThread(void) { return GetCurrentThreadId(); }
int32_t onnxccThisProcess(void) { return 1; }
void onnxccYield(void) { SwitchToThread(); }

void onnxccSleepWhile(_Atomic uint32_t *word, uint32_t value) {
  WaitOnAddress(word, &value, sizeof value, (uint32_t)Forever);
}

void onnxccWake(_Atomic uint32_t *word) { WakeByAddressSingle(word); }

void *onnxccOpenLocale(bool forLetters) { return _create_locale(0, "C"); }
void onnxccCloseLocale(void *locale) { _free_locale(locale); }

double onnxccParseReal(const char *text, char **end, void *locale) {
  return _strtod_l(text, end, locale);
}

static void printIn(void *locale, char text[32], const char *format, ...) {
  enum { RoundingToEven = 32 };
  va_list values;
  va_start(values, format);
  __stdio_common_vsprintf(StandardPrinting | RoundingToEven, text, 32, format,
                          locale, values);
  va_end(values);
}

void onnxccPrintReal(char text[32], double number, void *locale) {
  printIn(locale, text, "%.8g", number);
}

uint32_t onnxccChangeLetter(uint32_t letter, bool toUpper, void *locale) {
  enum { Lower = 0x100, Upper = 0x200, AsInLanguages = 0x1000000 };
  static const uint16_t invariant[] = {0};
  uint16_t given[] = {(uint16_t)letter, 0}, changed[2];
  int length = 1 + (letter > 0xFFFF);
  if (length == 2) {
    given[0] = (uint16_t)(0xD7C0 + (letter >> 10));
    given[1] = (uint16_t)(0xDC00 + (letter & 0x3FF));
  }
  if (LCMapStringEx(invariant, (toUpper ? Upper : Lower) | AsInLanguages, given,
                    length, changed, 2, NULL, NULL, 0) != length)
    return letter;
  return length == 1
             ? changed[0]
             : (uint32_t)(changed[0] - 0xD7C0) << 10 | (changed[1] & 0x3FF);
}
