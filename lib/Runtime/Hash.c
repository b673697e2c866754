//===- Hash.c - MurmurHash3 of 32 bits ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The algorithm is Austin Appleby's.
//
//===----------------------------------------------------------------------===//

#include "Runtime.h"

static uint32_t scramble(uint32_t word) {
  return __builtin_rotateleft32(word * 0xcc9e2d51, 15) * 0x1b873593;
}

static uint32_t hash(onnxcc_string bytes, uint32_t state) {
  for (size_t at = 0; at < bytes.length; at += 4) {
    uint32_t word = 0;
    for (size_t byte = 0; byte < 4 && at + byte < bytes.length; ++byte)
      word |= (uint32_t)(uint8_t)bytes.data[at + byte] << 8 * byte;
    state ^= scramble(word);
    if (at + 4 <= bytes.length)
      state = __builtin_rotateleft32(state, 13) * 5 + 0xe6546b64;
  }
  state ^= (uint32_t)bytes.length;
  state = (state ^ state >> 16) * 0x85ebca6b;
  state = (state ^ state >> 13) * 0xc2b2ae35;
  return state ^ state >> 16;
}

int64_t onnxccHash(onnxcc_context *context, const void *elements,
                   uint32_t *hashes, int64_t count, int64_t elementType,
                   int64_t seed) {
  int64_t width = getWidth((int32_t)elementType);
  for (int64_t i = 0; i < count; ++i)
    hashes[i] =
        hash(elementType == ONNXCC_STRING
                 ? onnxccGetString(context, ((const int64_t *)elements)[i])
                 : (onnxcc_string){(const char *)elements + i * width,
                                   (size_t)width},
             (uint32_t)seed);
  return 0;
}
