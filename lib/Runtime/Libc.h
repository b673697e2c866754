//===- Libc.h - What the runtime uses of C's library ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Declared here so that building needs no sysroot.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_RUNTIME_LIBC_H
#define ONNXCC_LIB_RUNTIME_LIBC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)

void *calloc(size_t count, size_t size);
void free(void *memory);

int memcmp(const void *left, const void *right, size_t size);
char *strchr(const char *text, int character);
int strcmp(const char *left, const char *right);
size_t strcspn(const char *text, const char *stops);
size_t strlen(const char *text);
int strncmp(const char *left, const char *right, size_t size);
long long strtoll(const char *text, char **end, int base);
unsigned long long strtoull(const char *text, char **end, int base);
int snprintf(char *buffer, size_t size, const char *format, ...);
int vsnprintf(char *buffer, size_t size, const char *format, va_list values);

double cos(double angle);
double sin(double angle);

#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif // ONNXCC_LIB_RUNTIME_LIBC_H
