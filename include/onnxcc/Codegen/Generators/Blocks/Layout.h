//===- Layout.h - Panels of blockwise quantized weights ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The packed tensor is `[panels, blocks, rows, width]` words. A block's first
// row has each column's scale, and its second, unless all are equal, the
// negated zero points. A word of the other rows has consecutive fields of one
// column, placed so that a shift and a mask leave four of them, one in each
// byte.
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_CODEGEN_GENERATORS_BLOCKS_LAYOUT_H
#define ONNXCC_CODEGEN_GENERATORS_BLOCKS_LAYOUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace onnxcc {

struct BlockLayout {
  int64_t bits;
  /// The fields in a block.
  int64_t size;
  /// Whether the other operand is rounded to bytes.
  bool integerProducts;
  /// The zero point, if all blocks have the same.
  std::optional<int64_t> zero;

  /// To and from the `blocks` of `kernel.unpack`.
  llvm::SmallVector<int64_t> toList() const {
    return {bits, size, integerProducts, zero.value_or(-1)};
  }
  static BlockLayout fromList(llvm::ArrayRef<int64_t> list) {
    return {list[0], list[1], list[2] != 0,
            list[3] < 0 ? std::nullopt : std::optional(list[3])};
  }

  int64_t getFieldsPerWord() const { return 32 / bits; }
  int64_t getHeaderRows() const { return zero ? 1 : 2; }
  int64_t getRows() const {
    return getHeaderRows() + size / getFieldsPerWord();
  }
  /// Where the `field`th field of a word starts.
  int64_t getShift(int64_t field) const {
    return field % 4 * 8 + field / 4 * bits;
  }
};

} // namespace onnxcc

#endif // ONNXCC_CODEGEN_GENERATORS_BLOCKS_LAYOUT_H
