//===- Product.h - Products of constant matrices --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef ONNXCC_LIB_TRANSFORMS_FOLD_PRODUCT_H
#define ONNXCC_LIB_TRANSFORMS_FOLD_PRODUCT_H

#include "Scalars.h"

namespace onnxcc::fold {

/// Floats, by their offsets along an axis of the result and along the sum.
struct Matrix {
  const char *data;
  llvm::ArrayRef<Bits> lines, terms;
};

/// Adds the product to `result`, which has a row for each line of `left`.
void addProduct(const Matrix &left, const Matrix &right, float *result);

} // namespace onnxcc::fold

#endif // ONNXCC_LIB_TRANSFORMS_FOLD_PRODUCT_H
