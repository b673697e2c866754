//===- Error.c - Error messages -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

onnxcc_status onnxccReport(onnxcc_error *error, onnxcc_status status,
                           const char *format, ...) {
  if (!error)
    return status;
  error->status = status;
  va_list values;
  va_start(values, format);
  vsnprintf(error->message, sizeof error->message, format, values);
  va_end(values);
  return status;
}

/// Appends to a string in a buffer of fixed size.
typedef struct Writer {
  char *text;
  size_t capacity, length;
} Writer;

static void putChar(Writer *out, char character) {
  if (out->length + 1 < out->capacity) {
    out->text[out->length++] = character;
    out->text[out->length] = 0;
    return;
  }
  for (size_t i = 1; i <= 3; ++i)
    out->text[out->length - i] = '.';
}

static void putText(Writer *out, const char *text) {
  while (*text)
    putChar(out, *text++);
}

static void putNumber(Writer *out, int64_t number) {
  char digits[24];
  snprintf(digits, sizeof digits, "%lld", (long long)number);
  putText(out, digits);
}

static void putEscaped(Writer *out, const char *name) {
  for (; *name; ++name) {
    unsigned char byte = (unsigned char)*name;
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      putChar(out, *name);
      continue;
    }
    char escape[5];
    snprintf(escape, sizeof escape, "\\x%02x", byte);
    putText(out, escape);
  }
}

Phrase onnxccQuote(const char *name) {
  Phrase phrase;
  Writer out = {phrase.text, sizeof phrase.text, 0};
  putChar(&out, '"');
  putEscaped(&out, name);
  putChar(&out, '"');
  return phrase;
}

Phrase onnxccShapeText(int64_t rank, const int64_t *shape,
                       const char *const *names) {
  Phrase phrase;
  Writer out = {phrase.text, sizeof phrase.text, 0};
  putChar(&out, '[');
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (axis)
      putText(&out, ", ");
    if (names && shape[axis] == ONNXCC_DYNAMIC)
      putEscaped(&out, *names[axis] ? names[axis] : "?");
    else
      putNumber(&out, shape[axis]);
  }
  putChar(&out, ']');
  return phrase;
}

int32_t onnxccFail(onnxcc_context *context, const char *format,
                   const int64_t *values, int64_t valueCount) {
  char message[sizeof context->error->message] = "";
  Writer out = {message, sizeof message, 0};
  while (*format) {
    if (format[0] == '{' && format[1] >= '0' && format[1] <= '9') {
      char *end;
      int64_t index = strtoll(format + 1, &end, 10);
      if (*end == '}' && index < valueCount) {
        putNumber(&out, values[index]);
        format = end + 1;
        continue;
      }
    }
    putChar(&out, *format);
    format += format[0] == '{' && format[1] == '{' ? 2 : 1;
  }
  return ONNXCC_FAIL(context, ONNXCC_FAILED_CHECK, "%s", message);
}

void onnxccBlame(onnxcc_context *context, const char *node) {
  if (!context->error)
    return;
  onnxcc_error cause = *context->error;
  ONNXCC_FAIL(context, cause.status, "%.500s: %s", node, cause.message);
}
