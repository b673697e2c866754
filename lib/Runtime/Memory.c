//===- Memory.c - The arena and reference-counted blocks ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

/// Allocates at least `*bytes`, and stores how many it got.
static void *allocate(onnxcc_context *context, size_t *bytes) {
  // Kernels stride across whole tensors, so small pages cost many TLB misses.
  bool huge = HasHugePages && *bytes >= HugePage / 2 &&
              isWithinLimit(context, roundUp(*bytes, HugePage));
  size_t alignment = huge ? HugePage : Separation;
  size_t size = roundUp(*bytes ? *bytes : 1, alignment);
  void *memory = isWithinLimit(context, size)
                     ? onnxccAllocateAligned(alignment, size)
                     : NULL;
  if (!memory)
    return NULL;
  context->root->budget.held += *bytes = size;
  return memory;
}

static void deallocate(onnxcc_context *context, void *memory, size_t bytes) {
  onnxccFreeAligned(memory, bytes);
  context->root->budget.held -= bytes;
}

void onnxccFree(onnxcc_context *context, Buffer *buffer) {
  deallocate(context, buffer->data, buffer->capacity);
  *buffer = (Buffer){0};
}

bool onnxccGrow(onnxcc_context *context, Buffer *buffer, uint64_t bytes) {
  if (bytes > (uint64_t)ONNXCC_MAX_BYTES)
    return false;
  // Leave room, since a size that creeps up would reallocate in every call.
  size_t size = buffer->capacity + buffer->capacity / 2;
  onnxccFree(context, buffer);
  buffer->data = size > bytes ? allocate(context, &size) : NULL;
  if (!buffer->data) {
    size = bytes;
    buffer->data = allocate(context, &size);
  }
  buffer->capacity = buffer->data ? size : 0;
  return buffer->data;
}

Phrase onnxccDescribeLimit(const onnxcc_context *context) {
  Phrase phrase = {""};
  if (context->root->budget.limit)
    snprintf(phrase.text, sizeof phrase.text, " within the limit of %zu",
             context->root->budget.limit);
  return phrase;
}

void onnxccFailAllocation(onnxcc_context *context, int64_t bytes) {
  if (bytes < 0)
    ONNXCC_FAIL(context, ONNXCC_OUT_OF_MEMORY,
                "the size of the working memory is negative or overflows");
  else
    ONNXCC_FAIL(context, ONNXCC_OUT_OF_MEMORY,
                "cannot allocate %lld bytes of working memory%s",
                (long long)bytes, onnxccDescribeLimit(context).text);
}

/// The arena serves all nodes, so the message names the input that has the
/// greatest dynamic extent.
static void blameInput(onnxcc_context *context) {
  const onnxcc_library *library = context->library;
  size_t culprit = 0;
  int64_t greatest = 0;
  for (size_t i = 0; i < library->input_count; ++i) {
    for (int32_t axis = 0; axis < library->inputs[i]->rank; ++axis) {
      int64_t extent = context->inputs[i].shape[axis];
      if (library->inputs[i]->shape[axis] == ONNXCC_DYNAMIC &&
          extent > greatest) {
        greatest = extent;
        culprit = i;
      }
    }
  }
  if (greatest == 0)
    return;
  const onnxcc_value_info *info = library->inputs[culprit];
  char text[2 * sizeof(Phrase) + 32];
  snprintf(
      text, sizeof text, "input %s has shape %s", onnxccQuote(info->name).text,
      onnxccShapeText(info->rank, context->inputs[culprit].shape, NULL).text);
  onnxccBlame(context, text);
}

void *onnxccArena(onnxcc_context *context, int64_t bytes) {
  if (reserve(context, &context->arena, (uint64_t)bytes))
    return context->arena.data;
  onnxccFailAllocation(context, bytes);
  blameInput(context);
  return NULL;
}

/// Stands directly before a block's data.
typedef struct Block {
  _Alignas(OnnxccAlignment) size_t references;
  size_t sizeClass;
  size_t capacity;
  /// A strand hands its results to a context with another heap.
  Heap *heap;
  struct Block *nextOfAll;
  /// Among the unused blocks of its size, or else in its region.
  struct Block *next;
} Block;

/// Rounds `*bytes`, which is 64 or more, up to one of four sizes for each power
/// of two, and returns that size's number.
static size_t classify(size_t *bytes) {
  size_t shift = 61 - __builtin_clzll(*bytes - 1);
  size_t steps = ((*bytes - 1) >> shift) + 1;
  *bytes = steps << shift;
  return 4 * shift + steps - 5;
}

/// Frees the unused blocks of the classes from `first` to before `end`.
static void freeUnused(onnxcc_context *context, size_t first, size_t end) {
  Heap *heap = &context->heap;
  for (Block **link = &heap->all; *link;) {
    Block *block = *link;
    if (block->references || block->sizeClass < first ||
        block->sizeClass >= end) {
      link = &block->nextOfAll;
      continue;
    }
    heap->unused[block->sizeClass] = NULL;
    *link = block->nextOfAll;
    deallocate(context, block, sizeof(Block) + block->capacity);
  }
}

/// A large block also serves sizes down to a quarter of its own, so a new one
/// replaces the unused ones of those. Growing sizes then leave none behind.
static Block *takeUnused(onnxcc_context *context, size_t sizeClass,
                         size_t bytes) {
  Heap *heap = &context->heap;
  size_t reach = bytes < HugePage ? 0 : 8;
  for (size_t i = sizeClass; i <= sizeClass + reach && i < BlockClasses; ++i) {
    Block *block = heap->unused[i];
    if (block) {
      heap->unused[i] = block->next;
      return block;
    }
  }
  for (size_t i = sizeClass - reach; i < sizeClass; ++i) {
    // Only a block that can be served by the new one is freed.
    if (heap->unused[i] && heap->unused[i]->capacity + sizeof(Block) > HugePage)
      freeUnused(context, i, sizeClass);
  }
  return NULL;
}

static Block *addBlock(onnxcc_context *context, size_t sizeClass,
                       size_t bytes) {
  Heap *heap = &context->heap;
  Block *block = allocate(context, &bytes);
  if (!block) {
    onnxccTrimHeap(context);
    block = allocate(context, &bytes);
  }
  if (block) {
    *block = (Block){.sizeClass = sizeClass,
                     .capacity = bytes - sizeof(Block),
                     .heap = heap,
                     .nextOfAll = heap->all};
    heap->all = block;
  }
  return block;
}

static void markUnused(Block *block) {
  Heap *heap = block->heap;
  block->references = 0;
  block->next = heap->unused[block->sizeClass];
  heap->unused[block->sizeClass] = block;
  --heap->referenced;
}

void *onnxccAllocate(onnxcc_context *context, int64_t bytes) {
  Heap *heap = &context->heap;
  Block *block = NULL;
  if (bytes >= 0 && bytes <= ONNXCC_MAX_BYTES) {
    size_t size = sizeof(Block) + (size_t)bytes;
    size_t sizeClass = classify(&size);
    block = takeUnused(context, sizeClass, size);
    if (!block)
      block = addBlock(context, sizeClass, size);
  }
  if (!block) {
    onnxccFailAllocation(context, bytes);
    return NULL;
  }
  block->references = 1;
  ++heap->referenced;
  return block + 1;
}

void onnxccRetain(onnxcc_context *context, void *block) {
  ++((Block *)block - 1)->references;
}

void onnxccRelease(onnxcc_context *context, void *block) {
  Block *header = (Block *)block - 1;
  if (--header->references == 0)
    markUnused(header);
}

void *onnxccGrowBlock(onnxcc_context *context, void *block, int64_t kept,
                      int64_t bytes) {
  if ((uint64_t)bytes <= ((Block *)block - 1)->capacity) {
    onnxccRetain(context, block);
    return block;
  }
  // Doubling keeps a run of appends linear.
  void *larger = onnxccAllocate(context, bytes < 2 * kept ? 2 * kept : bytes);
  if (larger)
    __builtin_memcpy(larger, block, (size_t)kept);
  return larger;
}

static void *addToRegion(onnxcc_context *context, Region *region,
                         int64_t bytes) {
  Block *data = onnxccAllocate(context, bytes);
  if (data) {
    data[-1].next = region->last;
    region->last = data - 1;
    region->bytes += (size_t)bytes;
  }
  return data;
}

void *onnxccTakeFrom(onnxcc_context *context, Region *region, int64_t bytes) {
  enum { BlockBytes = 1 << 15 };
  if (bytes < 0 || bytes > BlockBytes / 4)
    return addToRegion(context, region, bytes);
  Buffer *rest = &region->rest;
  size_t size = roundUp((size_t)bytes + !bytes, 16);
  if (rest->capacity < size) {
    char *block = addToRegion(context, region, BlockBytes);
    if (!block)
      return NULL;
    *rest = (Buffer){block, BlockBytes};
  }
  rest->capacity -= size;
  return rest->data + rest->capacity;
}

void *onnxccTake(onnxcc_context *context, int64_t bytes) {
  return onnxccTakeFrom(context, &context->lasting, bytes);
}

void onnxccReleaseSince(onnxcc_context *context, Region later, Region earlier) {
  for (Block *block = later.last; block != earlier.last; block = later.last) {
    later.last = block->next;
    markUnused(block);
  }
}

void onnxccResetHeap(onnxcc_context *context) {
  for (size_t i = 0; context->strands && i < StrandCount; ++i)
    onnxccResetHeap(&context->strands[i].context);
  Heap *heap = &context->heap;
  for (Block *block = heap->all; heap->referenced; block = block->nextOfAll)
    if (block->references)
      markUnused(block);
}

void onnxccTrimHeap(onnxcc_context *context) {
  freeUnused(context, 0, BlockClasses);
}
