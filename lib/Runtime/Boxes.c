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

static void *take(onnxcc_context *context, int64_t bytes) {
  return onnxccTakeFrom(context, &context->boxes, bytes);
}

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
  onnxcc_value *box = take(context, (int64_t)sizeof value + 8 * rank);
  value.data = take(context, getBytes(&value));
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
  onnxcc_value *box = items ? take(context, sizeof *box) : NULL;
  if (box)
    *box = (onnxcc_value){.kind = kind, .data = items, .count = count};
  return closeBox(box);
}

static onnxcc_value *createItems(onnxcc_context *context, int64_t count,
                                 int64_t capacity) {
  Storage *storage =
      take(context, (int64_t)(sizeof *storage +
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
  int64_t *shape = take(context, 8 * rank);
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

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

typedef struct Mark {
  Region start;
  /// What the region held after the last copy.
  size_t keptBytes;
} Mark;

int64_t onnxccMarkBoxes(onnxcc_context *context) {
  Mark *mark = take(context, sizeof *mark);
  if (!mark)
    return -1;
  *mark = (Mark){context->boxes, context->boxes.bytes};
  return (int64_t)mark;
}

static int64_t copyBox(onnxcc_context *context, const onnxcc_value *box) {
  if (box->kind == ONNXCC_TENSOR)
    return onnxccBox(context, box->data, box->shape, box->rank,
                     box->element_type);
  int64_t count = box->kind == ONNXCC_MAP ? 2 : box->count;
  onnxcc_value *items = createItems(context, count, count + 1);
  for (int64_t i = 0; items && i < count; ++i) {
    int64_t item = copyBox(context, (const onnxcc_value *)box->data + i);
    if (item == -1)
      return -1;
    items[i] = *openBox(item);
  }
  return createList(context, box->kind, items, box->count);
}

/// Copying only once the loop's memory has doubled keeps the time linear.
int64_t onnxccKeepBoxes(onnxcc_context *context, const int64_t *boxes,
                        int64_t *kept, int64_t count, int64_t loop) {
  enum { LeastBytes = 1 << 20 };
  Mark *mark = (Mark *)loop; // NOLINT(performance-no-int-to-ptr)
  Region old = context->boxes;
  bool isDue = old.bytes - mark->keptBytes >
               mark->keptBytes - mark->start.bytes + LeastBytes;
  if (isDue)
    context->boxes =
        (Region){.last = mark->start.last, .bytes = mark->start.bytes};
  for (int64_t i = 0; i < count; ++i) {
    kept[i] = isDue ? copyBox(context, openBox(boxes[i])) : boxes[i];
    if (kept[i] == -1)
      return -1;
  }
  if (isDue) {
    onnxccReleaseSince(context, old, mark->start);
    mark->keptBytes = context->boxes.bytes;
  }
  return 0;
}
