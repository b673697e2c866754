//===- Text.c - The operators on strings ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

static bool isSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static onnxcc_string trimFront(onnxcc_string text) {
  for (; text.length && isSpace(*text.data); --text.length)
    ++text.data;
  return text;
}

static onnxcc_string trim(onnxcc_string text) {
  for (text = trimFront(text);
       text.length && isSpace(text.data[text.length - 1]);)
    --text.length;
  return text;
}

static void *openLocale(onnxcc_context *context) {
  void *locale = onnxccOpenLocale(/*forLetters=*/false);
  if (!locale)
    ONNXCC_FAIL(context, ONNXCC_OUT_OF_MEMORY, "cannot allocate a locale");
  return locale;
}

/// `text` ends with a zero byte at `end`.
static bool parseNumber(const char *text, const char *end, int64_t type,
                        void *number, void *locale) {
  char *stop;
  double real = onnxccParseReal(text, &stop, locale);
  if (stop != end || stop == text)
    return false;
  if (type == ONNXCC_DOUBLE) {
    *(double *)number = real;
    return true;
  }
  // An integer keeps all its digits, and any other number is truncated.
  *(int64_t *)number = type == ONNXCC_UINT64
                           ? (int64_t)strtoull(text, &stop, 10)
                           : strtoll(text, &stop, 10);
  if (stop == end)
    return true;
  if (!(real > -0x1p63 && real < 0x1p63))
    return false;
  *(int64_t *)number = (int64_t)real;
  return true;
}

int64_t onnxccParseNumbers(onnxcc_context *context, const int64_t *strings,
                           void *numbers, int64_t count, int64_t elementType) {
  void *locale = openLocale(context);
  if (!locale)
    return -1;
  int64_t i = 0;
  for (; i < count; ++i) {
    onnxcc_string text = trim(onnxccGetString(context, strings[i]));
    char *copy = onnxccTake(context, (int64_t)text.length + 1);
    if (!copy)
      break;
    __builtin_memcpy(copy, text.data, text.length);
    copy[text.length] = 0;
    if (!parseNumber(copy, copy + text.length, elementType,
                     (int64_t *)numbers + i, locale))
      break;
  }
  onnxccCloseLocale(locale);
  return context->status ? -1 : i;
}

int64_t onnxccPrintNumbers(onnxcc_context *context, const void *numbers,
                           int64_t *strings, int64_t count,
                           int64_t elementType) {
  void *locale = openLocale(context);
  if (!locale)
    return -1;
  for (int64_t i = 0; i < count; ++i) {
    char text[32];
    double real = ((const double *)numbers)[i];
    if (elementType == ONNXCC_INT64)
      snprintf(text, sizeof text, "%lld", ((const long long *)numbers)[i]);
    else if (elementType == ONNXCC_UINT64)
      snprintf(text, sizeof text, "%llu",
               ((const unsigned long long *)numbers)[i]);
    else if (__builtin_isnan(real))
      snprintf(text, sizeof text, "NaN");
    else if (__builtin_isinf(real))
      snprintf(text, sizeof text, "%sINF", real < 0 ? "-" : "");
    else
      onnxccPrintReal(text, real, locale);
    strings[i] = onnxccIntern(context, text, strlen(text));
  }
  onnxccCloseLocale(locale);
  return context->status ? -1 : 0;
}

int64_t onnxccConcatStrings(onnxcc_context *context, const int64_t *left,
                            const int64_t *right, int64_t *strings,
                            int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    onnxcc_string a = onnxccGetString(context, left[i]),
                  b = onnxccGetString(context, right[i]);
    char *both = onnxccAllocate(context, (int64_t)(a.length + b.length));
    if (!both)
      return -1;
    __builtin_memcpy(both, a.data, a.length);
    __builtin_memcpy(both + a.length, b.data, b.length);
    strings[i] = onnxccIntern(context, both, a.length + b.length);
    onnxccRelease(context, both);
  }
  return context->status ? -1 : 0;
}

static char *putCharacter(char *end, uint32_t character) {
  int more =
      (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  *end++ = (char)(more ? 0xff80 >> more | character >> 6 * more : character);
  while (more--)
    *end++ = (char)(0x80 | (character >> 6 * more & 0x3f));
  return end;
}

/// `locale` is opened for the first character that is not ASCII.
static int64_t changeCase(onnxcc_context *context, onnxcc_string text,
                          bool toUpper, void **locale) {
  // No letter's other case is twice as long.
  char *start = onnxccTake(context, 2 * (int64_t)text.length), *end = start;
  while (start && text.length) {
    int32_t c = onnxccTakeCharacter(&text);
    if (c < 0) {
      *end++ = (char)-c;
    } else if (c < 0x80) {
      char first = toUpper ? 'a' : 'A';
      *end++ = (char)(c >= first && c < first + 26 ? c ^ 0x20 : c);
    } else {
      if (!*locale)
        *locale = onnxccOpenLocale(/*forLetters=*/true);
      if (!*locale) {
        ONNXCC_FAIL(context, ONNXCC_UNSUPPORTED,
                    "the case of U+%04X needs the locale C.UTF-8", c);
        return -1;
      }
      end = putCharacter(end, onnxccChangeLetter(c, toUpper, *locale));
    }
  }
  return start ? onnxccIntern(context, start, (size_t)(end - start)) : -1;
}

int64_t onnxccChangeCase(onnxcc_context *context, const int64_t *given,
                         int64_t *strings, int64_t count, int64_t toUpper) {
  void *locale = NULL;
  for (int64_t i = 0; i < count && !context->status; ++i)
    strings[i] = changeCase(context, onnxccGetString(context, given[i]),
                            toUpper, &locale);
  if (locale)
    onnxccCloseLocale(locale);
  return context->status ? -1 : 0;
}

/// The start of the first delimiter in `text`, or null.
static const char *findDelimiter(onnxcc_string text, onnxcc_string delimiter) {
  for (size_t i = 0; i < text.length && delimiter.length <= text.length - i;
       ++i)
    if (delimiter.length
            ? text.data[i] == *delimiter.data &&
                  memcmp(text.data + i, delimiter.data, delimiter.length) == 0
            : isSpace(text.data[i]))
      return text.data + i;
  return NULL;
}

int64_t onnxccSplitStrings(onnxcc_context *context, const int64_t *strings,
                           int64_t *parts, int64_t *counts, int64_t count,
                           int64_t width, int64_t delimiter,
                           int64_t maxSplits) {
  onnxcc_string mark = onnxccGetString(context, delimiter);
  int64_t most = 0;
  for (int64_t i = 0; i < count; ++i) {
    onnxcc_string rest = onnxccGetString(context, strings[i]);
    rest = mark.length ? rest : trim(rest);
    int64_t found = 0;
    for (bool goesOn = rest.length; goesOn; ++found) {
      const char *end = found == maxSplits ? NULL : findDelimiter(rest, mark);
      size_t length = end ? (size_t)(end - rest.data) : rest.length;
      if (found < width)
        parts[i * width + found] = onnxccIntern(context, rest.data, length);
      goesOn = end;
      if (goesOn)
        rest = (onnxcc_string){end + mark.length,
                               rest.length - length - mark.length};
      rest = mark.length ? rest : trimFront(rest);
    }
    counts[i] = found;
    most = found > most ? found : most;
    for (; found < width; ++found)
      parts[i * width + found] = 0;
  }
  return context->status ? -1 : most;
}

int64_t onnxccFindOthers(onnxcc_context *context, const int64_t *strings,
                         const int64_t *stops, int64_t *positions,
                         int64_t count, int64_t stopCount) {
  size_t total = context->model->strings.count + context->strings.count;
  bool *isStop = onnxccAllocate(context, (int64_t)total);
  if (!isStop)
    return -1;
  // Only the entries that are read need a value.
  for (int64_t i = 0; i < count; ++i)
    isStop[strings[i]] = false;
  for (int64_t i = 0; i < stopCount; ++i)
    isStop[stops[i]] = true;
  int64_t found = 0;
  for (int64_t i = 0; i < count; ++i)
    if (!isStop[strings[i]])
      positions[found++] = i;
  onnxccRelease(context, isStop);
  return found;
}
