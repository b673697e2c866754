//===- Strings.c - Strings as numbers -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The model's own strings were numbered by the compiler. Those that a call
// brings or makes get the numbers after them.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

/// The slot that holds `text`, or the free one where it belongs.
static int64_t *findSlot(const StringTable *table, onnxcc_string text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < text.length; ++i)
    hash = (hash ^ (uint8_t)text.data[i]) * 0x100000001b3;
  for (hash ^= hash >> 32;; ++hash) {
    int64_t *slot = &table->slots[hash & (table->slotCount - 1)];
    const onnxcc_string *other = *slot ? &table->strings[*slot - 1] : NULL;
    if (!other || (other->length == text.length &&
                   !memcmp(other->data, text.data, text.length)))
      return slot;
  }
}

static void add(StringTable *table, onnxcc_string text) {
  int64_t *slot = findSlot(table, text);
  table->strings[table->count++] = text;
  *slot = (int64_t)table->count;
}

bool onnxccIndexStrings(onnxcc_model *model) {
  const OnnxccProgram *program = model->program;
  StringTable *table = &model->strings;
  for (table->slotCount = 2;
       table->slotCount < 2 * (size_t)program->stringCount;)
    table->slotCount *= 2;
  table->strings = calloc(table->slotCount / 2, sizeof *table->strings);
  table->slots = calloc(table->slotCount, sizeof *table->slots);
  if (!table->strings || !table->slots)
    return false;
  const int64_t *offsets = program->stringOffsets;
  for (int64_t i = 0; i < program->stringCount; ++i)
    add(table, (onnxcc_string){program->stringText + offsets[i],
                               (size_t)(offsets[i + 1] - offsets[i])});
  return true;
}

onnxcc_string onnxccGetString(const onnxcc_context *context, int64_t number) {
  const StringTable *own = &context->model->strings;
  return (size_t)number < own->count
             ? own->strings[number]
             : context->strings.strings[(size_t)number - own->count];
}

static bool grow(onnxcc_context *context) {
  StringTable old = context->strings;
  size_t slotCount = old.slotCount ? 4 * old.slotCount : 128;
  size_t bytes = slotCount * sizeof *old.slots;
  StringTable table = {
      onnxccTake(context, (int64_t)(slotCount / 2 * sizeof *old.strings)),
      onnxccTake(context, (int64_t)bytes), 0, slotCount};
  if (!table.strings || !table.slots)
    return false;
  __builtin_memset(table.slots, 0, bytes);
  for (size_t i = 0; i < old.count; ++i)
    add(&table, old.strings[i]);
  context->strings = table;
  return true;
}

int64_t onnxccIntern(onnxcc_context *context, const char *data, size_t length) {
  if (!length)
    return 0;
  onnxcc_string text = {data, length};
  const StringTable *own = &context->model->strings;
  int64_t known = *findSlot(own, text);
  if (known)
    return known - 1;

  StringTable *table = &context->strings;
  if (2 * table->count == table->slotCount && !grow(context))
    return -1;
  int64_t *slot = findSlot(table, text);
  if (!*slot) {
    char *copy = onnxccTake(context, (int64_t)length);
    if (!copy)
      return -1;
    table->strings[table->count++] =
        (onnxcc_string){__builtin_memcpy(copy, data, length), length};
    *slot = (int64_t)table->count;
  }
  return (int64_t)own->count + *slot - 1;
}

int32_t onnxccTakeCharacter(onnxcc_string *text) {
  const uint8_t *bytes = (const uint8_t *)text->data;
  size_t length = bytes[0] < 0xc2 || bytes[0] > 0xf4
                      ? 1
                      : 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
  int32_t character = bytes[0] & (0x7f >> length);
  for (size_t i = 1; i < length; ++i)
    if (i < text->length && bytes[i] >> 6 == 2)
      character = character << 6 | (bytes[i] & 0x3f);
    else
      length = 1;
  text->data += length;
  text->length -= length;
  if (length > 1)
    return character;
  return bytes[0] < 0x80 ? bytes[0] : -bytes[0];
}

int64_t onnxccIsStringLess(onnxcc_context *context, int64_t left,
                           int64_t right) {
  onnxcc_string a = onnxccGetString(context, left),
                b = onnxccGetString(context, right);
  int order = memcmp(a.data, b.data, a.length < b.length ? a.length : b.length);
  return order ? order < 0 : a.length < b.length;
}
