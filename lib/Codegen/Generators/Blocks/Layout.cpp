//===- Layout.cpp - Packing weights that are quantized in blocks ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layout.h"

#include "onnxcc/Support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace onnxcc;

namespace {
template <typename T> class Elements {
public:
  explicit Elements(Value constant)
      : data(*ConstantData::get(cast<ElementsAttr>(
            constant.getDefiningOp<arith::ConstantOp>().getValue()))) {}

  T operator[](int64_t index) const {
    T element;
    std::memcpy(&element,
                data.getBytes().data() +
                    (data.isSplat() ? 0 : index * sizeof(T)),
                sizeof(T));
    return element;
  }

private:
  ConstantData data;
};
} // namespace

static std::optional<int64_t> findCommonZero(const Elements<float> &zeros,
                                             int64_t count) {
  float first = zeros[0];
  if (!(first >= 0 && first <= UINT8_MAX) || first != std::trunc(first))
    return std::nullopt;
  for (int64_t i = 1; i < count; ++i)
    if (zeros[i] != first)
      return std::nullopt;
  return static_cast<int64_t>(first);
}

BlockLayout BlockLayout::of(kernel::DequantizeOp op, int64_t width) {
  return {width,
          static_cast<int64_t>(op.getBits()),
          op.getBlockSize(),
          op.getIntegerProducts(),
          findCommonZero(Elements<float>(op.getZeros()),
                         op.getZeros().getType().getNumElements()),
          static_cast<int64_t>(op.getCodebook())};
}

RankedTensorType BlockLayout::getType(ShapedType weights) const {
  return RankedTensorType::get(
      {llvm::divideCeilSigned(weights.getDimSize(0), width),
       llvm::divideCeilSigned(weights.getDimSize(1), size), getRows(), width},
      IntegerType::get(weights.getContext(), 32));
}

void BlockLayout::pack(kernel::DequantizeOp op,
                       MutableArrayRef<char> memory) const {
  ArrayRef<int64_t> shape = op.getBytes().getType().getShape();
  int64_t columns = shape[0], blocks = shape[1], blockBytes = shape[2];
  Elements<uint8_t> bytes(op.getBytes());
  Elements<float> scales(op.getScales()), zeros(op.getZeros());

  // What each value of each of a word's four bytes adds to the packed word.
  uint32_t placed[4][256] = {};
  for (int64_t field = 0, perByte = 8 / bits; field < getFieldsPerWord();
       ++field)
    for (uint32_t value = 0; value < 256; ++value)
      placed[field / perByte][value] |=
          (value >> field % perByte * bits & ((1U << bits) - 1))
          << getShift(field);

  for (int64_t column = 0; column < columns; ++column) {
    char *next =
        memory.data() +
        (column / width * blocks * getRows() * width + column % width) * 4;
    auto put = [&](auto word) {
      std::memcpy(next, &word, 4);
      next += width * 4;
    };
    for (int64_t block = column * blocks; block < (column + 1) * blocks;
         ++block) {
      put(scales[block]);
      if (!zero)
        put(-zeros[block]);
      for (int64_t i = block * blockBytes; i < (block + 1) * blockBytes; i += 4)
        put(placed[0][bytes[i]] | placed[1][bytes[i + 1]] |
            placed[2][bytes[i + 2]] | placed[3][bytes[i + 3]]);
    }
  }
}
