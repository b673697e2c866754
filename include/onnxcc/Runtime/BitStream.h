//===- BitStream.h - Elements narrower than a byte --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// ONNX packs them without gaps, from the lowest bit of the first byte on.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_RUNTIME_BITSTREAM_H
#define ONNXCC_RUNTIME_BITSTREAM_H

#include <stdint.h>

// NOLINTBEGIN(modernize-*)

static inline unsigned onnxccReadBits(const uint8_t *bytes, uint64_t index,
                                      unsigned width) {
  uint64_t at = index * width / 8, shift = index * width % 8;
  unsigned pair = bytes[at] | (shift + width > 8 ? bytes[at + 1] << 8 : 0);
  return pair >> shift & ((1U << width) - 1);
}

/// Elements are written in their order, so the bytes need not be cleared.
static inline void onnxccAppendBits(uint8_t *bytes, uint64_t index,
                                    unsigned width, unsigned element) {
  uint64_t at = index * width / 8, shift = index * width % 8;
  unsigned pair = (element & ((1U << width) - 1)) << shift;
  bytes[at] = (uint8_t)((shift ? bytes[at] : 0) | pair);
  if (shift + width > 8)
    bytes[at + 1] = (uint8_t)(pair >> 8);
}

// NOLINTEND(modernize-*)

#endif // ONNXCC_RUNTIME_BITSTREAM_H
