//===- Codebooks.h - What the codes of 4-bit floats stand for ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_SUPPORT_CODEBOOKS_H
#define ONNXCC_SUPPORT_CODEBOOKS_H

#include "llvm/ADT/ArrayRef.h"

namespace onnxcc {

/// With `Linear`, a code stands for itself.
enum class Codebook : uint8_t { Linear, Float4, BnbFloat4, NormalFloat4 };

/// The 16 values of a codebook by its number. Empty for `Linear`, and for a
/// number that names none.
inline llvm::ArrayRef<float> getCodebook(int64_t number) {
  // clang-format off
  static constexpr float values[][16] = {
      {0, 0.5F, 1, 1.5F, 2, 3, 4, 6, -0.0F, -0.5F, -1, -1.5F, -2, -3, -4, -6},
      {0, 1 / 192.0F, 2 / 3.0F, 1, 1 / 3.0F, 0.5F, 1 / 6.0F, 0.25F,
       -0.0F, -1 / 192.0F, -2 / 3.0F, -1, -1 / 3.0F, -0.5F, -1 / 6.0F, -0.25F},
      // Quantiles of the normal distribution, from the paper on QLoRA.
      {-1, -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F,
       -0.091050036F, 0, 0.0795803F, 0.1609302F, 0.2461123F, 0.33791524F,
       0.44070983F, 0.562617F, 0.72295684F, 1}};
  // clang-format on
  if (number < 1 || number > static_cast<int64_t>(std::size(values)))
    return {};
  return values[number - 1];
}

} // namespace onnxcc

#endif // ONNXCC_SUPPORT_CODEBOOKS_H
