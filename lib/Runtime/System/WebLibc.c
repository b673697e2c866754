//===- WebLibc.c - C's library in WebAssembly -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Only as much of it as the runtime and the generated code use.
//
//===----------------------------------------------------------------------===//

#include "../System.h"

// NOLINTBEGIN(readability-identifier-naming,misc-*)

//===----------------------------------------------------------------------===//
// Memory. Only the calling thread allocates.
//===----------------------------------------------------------------------===//

enum { Page = 1 << 16 };

/// Stands before its data, and counts itself.
typedef struct Span {
  _Alignas(Separation) size_t bytes;
  struct Span *next;
} Span;

/// In the order of their addresses, and never adjacent.
static Span *unused;

static Span *getEnd(Span *span) { return (Span *)((char *)span + span->bytes); }

static void joinNext(Span *span) {
  if (span && getEnd(span) == span->next) {
    span->bytes += span->next->bytes;
    span->next = span->next->next;
  }
}

void free(void *memory) {
  if (!memory)
    return;
  Span *span = (Span *)memory - 1, *before = NULL, **link = &unused;
  for (; *link && *link < span; link = &before->next)
    before = *link;
  span->next = *link;
  *link = span;
  joinNext(span);
  joinNext(before);
}

void *onnxccAllocateAligned(size_t alignment, size_t bytes) {
  if (bytes > SIZE_MAX - 2 * Page)
    return NULL;
  bytes = (bytes + 2 * sizeof(Span) - 1) / sizeof(Span) * sizeof(Span);
  Span *last = NULL;
  for (Span **link = &unused; *link; link = &last->next) {
    last = *link;
    if (last->bytes < bytes)
      continue;
    *link = last->next;
    if (last->bytes > bytes) {
      Span *rest = (Span *)((char *)last + bytes);
      *rest = (Span){last->bytes - bytes, last->next};
      *link = rest;
    }
    last->bytes = bytes;
    return last + 1;
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Span *end = (Span *)(__builtin_wasm_memory_size(0) * Page);
  size_t missing = bytes - (last && getEnd(last) == end ? last->bytes : 0);
  size_t pages = (missing + Page - 1) / Page;
  if (__builtin_wasm_memory_grow(0, pages) == SIZE_MAX)
    return NULL;
  end->bytes = pages * Page;
  free(end + 1);
  return onnxccAllocateAligned(alignment, bytes - sizeof(Span));
}

void *calloc(size_t count, size_t size) {
  size_t bytes;
  void *memory = __builtin_mul_overflow(count, size, &bytes)
                     ? NULL
                     : onnxccAllocateAligned(Separation, bytes);
  return memory ? __builtin_memset(memory, 0, bytes) : NULL;
}

// The instructions for these leave the module, and are slow on shared memory.
typedef char Chunk __attribute__((vector_size(16), aligned(1), may_alias));

void *memset(void *target, int value, size_t bytes) {
  char *to = target;
  for (; bytes >= sizeof(Chunk); bytes -= sizeof(Chunk), to += sizeof(Chunk))
    *(Chunk *)to = (Chunk){0} + (char)value;
  while (bytes--)
    *to++ = (char)value;
  return target;
}

void *memmove(void *target, const void *source, size_t bytes) {
  char *to = target;
  const char *from = source;
  if ((uintptr_t)to - (uintptr_t)from >= bytes) {
    size_t i = 0;
    for (; bytes - i >= sizeof(Chunk); i += sizeof(Chunk))
      *(Chunk *)(to + i) = *(const Chunk *)(from + i);
    for (; i < bytes; ++i)
      to[i] = from[i];
    return target;
  }
  while (bytes >= sizeof(Chunk)) {
    bytes -= sizeof(Chunk);
    *(Chunk *)(to + bytes) = *(const Chunk *)(from + bytes);
  }
  while (bytes--)
    to[bytes] = from[bytes];
  return target;
}

void *memcpy(void *target, const void *source, size_t bytes)
    __attribute__((alias("memmove")));

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

int memcmp(const void *left, const void *right, size_t size) {
  for (const uint8_t *a = left, *b = right; size--; ++a, ++b)
    if (*a != *b)
      return *a - *b;
  return 0;
}

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length])
    ++length;
  return length;
}

/// Reads decimal digits after a sign, and stops at `most`.
static uint64_t readMagnitude(const char *text, char **end, uint64_t most,
                              bool *isNegative) {
  const char *next = text + (*text == '+' || *text == '-');
  *isNegative = *text == '-';
  *end = (char *)text;
  uint64_t number = 0;
  for (; *next >= '0' && *next <= '9'; *end = (char *)++next) {
    uint64_t digit = (uint64_t)(*next - '0');
    number = number > (most - digit) / 10 ? most : number * 10 + digit;
  }
  return number;
}

long long strtoll(const char *text, char **end, int base) {
  bool isNegative;
  uint64_t number = readMagnitude(
      text, end, (uint64_t)INT64_MAX + (*text == '-'), &isNegative);
  return (long long)(isNegative ? -number : number);
}

unsigned long long strtoull(const char *text, char **end, int base) {
  bool isNegative;
  uint64_t number = readMagnitude(text, end, UINT64_MAX, &isNegative);
  return isNegative ? -number : number;
}

/// Gives the start of the digits, which end at `end`.
static char *printNumber(char *end, uint64_t number, char conversion,
                         int width) {
  bool isNegative = conversion == 'd' && (int64_t)number < 0;
  uint64_t base = conversion == 'x' || conversion == 'X' ? 16 : 10;
  for (number = isNegative ? -number : number; width-- > 0 || number;
       number /= base)
    *--end = (char)(number % base < 10
                        ? '0' + number % base
                        : conversion - ('x' - 'a') + number % base - 10);
  if (isNegative)
    *--end = '-';
  return end;
}

/// It knows `%s` and whole numbers, whose width is made up with zeros.
int vsnprintf(char *buffer, size_t size, const char *format, va_list values) {
  size_t length = 0;
  for (char *next = (char *)format; *next; ++next) {
    char digits[24] = "";
    const char *text = next;
    int64_t most = 1;
    if (*next == '%') {
      int width = (int)strtoll(next + 1, &next, 10);
      most = *next == '.' ? strtoll(next + 1, &next, 10) : INT64_MAX;
      bool isLong = *next == 'l';
      next += isLong ? 2 : *next == 'z';
      text = *next == 's'
                 ? va_arg(values, const char *)
                 : printNumber(digits + sizeof digits - 1,
                               isLong         ? va_arg(values, uint64_t)
                               : *next == 'd' ? (uint64_t)va_arg(values, int)
                                              : va_arg(values, unsigned),
                               *next, width ? width : 1);
    }
    for (; most-- > 0 && *text; ++text, ++length)
      if (length < size)
        buffer[length] = *text;
  }
  if (size)
    buffer[length < size ? length : size - 1] = 0;
  return (int)length;
}

int snprintf(char *buffer, size_t size, const char *format, ...) {
  va_list values;
  va_start(values, format);
  int length = vsnprintf(buffer, size, format, values);
  va_end(values);
  return length;
}

// NOLINTEND(readability-identifier-naming,misc-*)
