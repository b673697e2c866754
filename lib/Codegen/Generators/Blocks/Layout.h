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

#ifndef ONNXCC_LIB_CODEGEN_GENERATORS_BLOCKS_LAYOUT_H
#define ONNXCC_LIB_CODEGEN_GENERATORS_BLOCKS_LAYOUT_H

#include "../Parameters.h"

#include "onnxcc/Support/Codebooks.h"

namespace onnxcc {

struct BlockLayout {
  /// The columns of a panel.
  int64_t width = 0;
  int64_t bits = 0;
  /// The fields in a block.
  int64_t size = 0;
  /// Whether the other operand is rounded to bytes.
  bool integerProducts = false;
  /// The zero point, if all blocks have the same.
  std::optional<int64_t> zero;
  /// As in `kernel.dequantize`.
  int64_t codebook = 0;

  /// Of weights that are constants, in panels of `width`.
  static BlockLayout of(kernel::DequantizeOp op, int64_t width);
  mlir::RankedTensorType getType(mlir::ShapedType weights) const;
  void pack(kernel::DequantizeOp op, llvm::MutableArrayRef<char> memory) const;

  void map(Parameters &io) {
    io.map("width", width, Parameters::maxTiles);
    io.map("bits", bits, 8);
    io.map("size", size, Parameters::maxSize);
    io.map("integer_products", integerProducts);
    bool hasZero = zero.has_value();
    int64_t value = zero.value_or(0);
    io.map("common_zero", hasZero);
    io.mapOptional("zero", value, UINT8_MAX);
    io.mapOptional("codebook", codebook,
                   static_cast<int64_t>(Codebook::NormalFloat4));
    zero = hasZero ? std::optional(value) : std::nullopt;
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

#endif // ONNXCC_LIB_CODEGEN_GENERATORS_BLOCKS_LAYOUT_H
