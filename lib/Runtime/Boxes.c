//===- Boxes.c - Sequences, optionals and maps within a call --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Lists share their items. One that ends where its storage does is extended in
// place, which keeps a run of appends linear.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

/// Stands directly before the items of a list.
typedef struct Storage {
  int64_t used, capacity;
} Storage;

static int64_t closeBox(const onnxcc_value *value) {
  return value ? (int64_t)value : -1;
}

static const onnxcc_value *getItems(int64_t list) {
  return openBox(list)->data;
}

static int64_t getBytes(const onnxcc_value *tensor) {
  return multiply(tensor->shape, tensor->rank) * getWidth(tensor->element_type);
}

onnxcc_value *onnxccCreateTensor(onnxcc_context *context, int32_t elementType,
                                 int64_t rank, const int64_t *shape) {
  onnxcc_value value = onnxcc_tensor(elementType, rank, shape, NULL);
  onnxcc_value *box = onnxccTake(context, (int64_t)sizeof value + 8 * rank);
  value.data = onnxccTake(context, getBytes(&value));
  if (!box || !value.data)
    return NULL;
  if (rank)
    value.shape = __builtin_memcpy(box + 1, shape, 8 * (size_t)rank);
  *box = value;
  return box;
}

int64_t onnxccBox(onnxcc_context *context, const void *data,
                  const int64_t *shape, int64_t rank, int64_t elementType) {
  onnxcc_value *box =
      onnxccCreateTensor(context, (int32_t)elementType, rank, shape);
  if (box)
    __builtin_memcpy((void *)box->data, data, (size_t)getBytes(box));
  return closeBox(box);
}

int64_t onnxccUnbox(onnxcc_context *context, void *data, int64_t tensor) {
  __builtin_memcpy(data, openBox(tensor)->data,
                   (size_t)getBytes(openBox(tensor)));
  return 0;
}

int64_t onnxccRankOf(onnxcc_context *context, int64_t tensor) {
  return openBox(tensor)->rank;
}

int64_t onnxccExtentOf(onnxcc_context *context, int64_t tensor, int64_t axis) {
  return openBox(tensor)->shape[axis];
}

int64_t onnxccCountOf(onnxcc_context *context, int64_t list) {
  return openBox(list)->count;
}

int64_t onnxccItemOf(onnxcc_context *context, int64_t list, int64_t position) {
  return closeBox(&getItems(list)[position]);
}

static int64_t createList(onnxcc_context *context, int32_t kind,
                          const onnxcc_value *items, int64_t count) {
  onnxcc_value *box = items ? onnxccTake(context, sizeof *box) : NULL;
  if (box)
    *box = (onnxcc_value){.kind = kind, .data = items, .count = count};
  return closeBox(box);
}

static onnxcc_value *createItems(onnxcc_context *context, int64_t count,
                                 int64_t capacity) {
  Storage *storage =
      onnxccTake(context, (int64_t)(sizeof *storage +
                                    (size_t)capacity * sizeof(onnxcc_value)));
  if (!storage)
    return NULL;
  *storage = (Storage){count, capacity};
  return (onnxcc_value *)(storage + 1);
}

int64_t onnxccEmpty(onnxcc_context *context, int64_t kind) {
  return createList(context, (int32_t)kind, createItems(context, 0, 2), 0);
}

int64_t onnxccInsert(onnxcc_context *context, int64_t list, int64_t position,
                     int64_t item) {
  int64_t count = openBox(list)->count;
  const onnxcc_value *old = getItems(list);
  onnxcc_value *items = (onnxcc_value *)old;
  Storage *storage = (Storage *)items - 1;
  if (position == count && storage->used == count &&
      count < storage->capacity) {
    ++storage->used;
  } else {
    items = createItems(context, count + 1,
                        position == count ? 2 * count + 1 : count + 1);
    for (int64_t i = 0; items && i < count; ++i)
      items[i + (i >= position)] = old[i];
  }
  if (items)
    items[position] = *openBox(item);
  return createList(context, openBox(list)->kind, items, count + 1);
}

int64_t onnxccErase(onnxcc_context *context, int64_t list, int64_t position) {
  int64_t count = openBox(list)->count - 1;
  const onnxcc_value *old = getItems(list);
  if (position == count)
    return createList(context, ONNXCC_SEQUENCE, old, count);
  onnxcc_value *items = createItems(context, count, count);
  for (int64_t i = 0; items && i < count; ++i)
    items[i] = old[i + (i >= position)];
  return createList(context, ONNXCC_SEQUENCE, items, count);
}

int64_t onnxccFindMisfit(onnxcc_context *context, int64_t list, int64_t axis,
                         int64_t isNewAxis) {
  const onnxcc_value *items = getItems(list);
  for (int64_t i = 1; i < openBox(list)->count; ++i) {
    if (items[i].rank != items->rank)
      return i;
    for (int64_t other = 0; other < items->rank; ++other)
      if ((isNewAxis || other != axis) &&
          items[i].shape[other] != items->shape[other])
        return i;
  }
  return openBox(list)->count;
}

int64_t onnxccJoin(onnxcc_context *context, int64_t list, int64_t axis,
                   int64_t isNewAxis) {
  const onnxcc_value *items = getItems(list);
  int64_t count = openBox(list)->count, rank = items->rank + isNewAxis;
  int64_t *shape = onnxccTake(context, 8 * rank);
  if (!shape)
    return -1;
  for (int64_t other = 0; other < rank; ++other)
    shape[other] =
        other == axis ? 0 : items->shape[other - (isNewAxis && other > axis)];
  for (int64_t i = 0; i < count; ++i)
    shape[axis] += isNewAxis ? 1 : items[i].shape[axis];
  onnxcc_value *whole =
      onnxccCreateTensor(context, items->element_type, rank, shape);
  if (!whole)
    return -1;

  char *end = (char *)whole->data;
  int64_t rows = getBytes(whole) ? multiply(shape, axis) : 0;
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t i = 0; i < count; ++i) {
      int64_t bytes = getBytes(&items[i]) / rows;
      __builtin_memcpy(end, (const char *)items[i].data + row * bytes,
                       (size_t)bytes);
      end += bytes;
    }
  return closeBox(whole);
}

int64_t onnxccZip(onnxcc_context *context, int64_t keys, int64_t matrix) {
  const onnxcc_value *values = openBox(matrix);
  int64_t rows = values->shape[0];
  onnxcc_value *maps = createItems(context, rows, rows);
  for (int64_t row = 0; maps && row < rows; ++row) {
    onnxcc_value *pair = createItems(context, 2, 2);
    if (!pair)
      return -1;
    pair[0] = *openBox(keys);
    pair[1] = onnxcc_tensor(values->element_type, 1, values->shape + 1,
                            (const char *)values->data +
                                row * (getBytes(values) / rows));
    maps[row] = (onnxcc_value){.kind = ONNXCC_MAP, .data = pair, .count = 2};
  }
  return createList(context, ONNXCC_SEQUENCE, maps, rows);
}
